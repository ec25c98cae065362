// Calls the server for both pages. It keeps the key, tracks the model in service, and retries.
const RETRY_SECONDS = 1;
const WATCH_SECONDS = 5;
const GATEWAY_FAULTS = [502, 503, 504];

// It sends "change" when another model is in service, and "locked" when a key is needed.
export const server = Object.assign(new EventTarget(), { model: null, needsKey: false });
export const byId = (id) => document.getElementById(id);

// Strings are appended as text, so a post can never become markup.
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const sleep = (seconds) => new Promise((resume) => setTimeout(resume, 1000 * seconds));
const storedKey = () => sessionStorage.getItem("key");

async function callOnce(path, body, signal) {
  const headers = { "Content-Type": "application/json" };
  const key = storedKey();
  if (key) headers.Authorization = `Bearer ${key}`;
  const request = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), signal };
  const response = await fetch(path, request).catch(() => null);
  const answer = await response?.json().catch(() => null);
  signal?.throwIfAborted();
  if (!response) {
    const message = `The server at ${location.host} does not answer. It may have stopped.`;
    throw Object.assign(new Error(message), { wait: RETRY_SECONDS });
  }
  if (response.ok && answer) return answer;
  const { status } = response;
  if (status === 401 && key !== storedKey()) return callOnce(path, body, signal); // A key was entered meanwhile.
  if (status === 401) throw askForKey();
  const message = answer?.error?.message ?? `The answer has the status ${status}, and cannot be read.`;
  const wait = Number(response.headers.get("Retry-After")) || (GATEWAY_FAULTS.includes(status) && RETRY_SECONDS);
  throw Object.assign(new Error(message), { status, wait });
}

// While the server is away or busy, it writes the cause into `notice` and tries again.
async function call(path, body, signal, notice) {
  for (;;) {
    try {
      const answer = await callOnce(path, body, signal);
      notice.textContent = "";
      return answer;
    } catch (error) {
      if (!error.wait) throw error;
      notice.textContent = `${error.message} This page keeps trying.`;
      await sleep(error.wait);
    }
  }
}

function adopt(model) {
  byId("key-form").hidden = true;
  if (JSON.stringify(model) === JSON.stringify(server.model)) return;
  Object.assign(server, { model, needsKey: Boolean(storedKey()) });
  byId("model").textContent = `${model.model} · ${model.checksum.slice(0, 8)}`;
  server.dispatchEvent(new Event("change"));
}

// Gives results of `server.model`. If another model answered, "change" aborts the caller's work.
export async function classify(body, signal, notice) {
  const answer = await call("v1/classify", body, signal, notice);
  if (answer.checksum !== server.model?.checksum) {
    adopt(await call("v1/model", undefined, signal, notice));
  }
  signal.throwIfAborted();
  return answer.results;
}

// Each call of the result aborts the one before, so a late answer is never shown.
export function latestOnly(notice, work) {
  let running;
  return async () => {
    running?.abort();
    const { signal } = (running = new AbortController());
    notice.textContent = "";
    try {
      await work(signal, notice);
    } catch (error) {
      if (!signal.aborted) notice.textContent = error.message;
    }
  };
}

function askForKey() {
  if (storedKey()) byId("key-problem").textContent = "The server does not accept that key.";
  sessionStorage.removeItem("key");
  if (byId("key-form").hidden) {
    byId("key-form").hidden = false;
    Object.assign(server, { model: null, needsKey: true });
    server.dispatchEvent(new Event("locked"));
  }
  return new Error("This server needs an API key. Enter it at the top of the page.");
}

// Faults are left to the calls that the user waits for, which show them in place.
const lookAtModel = () => callOnce("v1/model").then(adopt, () => {});

async function useKey(event) {
  event.preventDefault();
  const key = byId("key").value.replace(/^[\s“”„‘’«»]+|[\s“”„‘’«»]+$/g, "");
  const [stray] = key.match(/[^ -~]/u) ?? [];
  byId("key-problem").textContent = stray ? `A key cannot hold the character ${stray}. Copy it again as plain text.` : "";
  if (stray) return;
  sessionStorage.setItem("key", key);
  try {
    adopt(await call("v1/model", undefined, undefined, byId("key-problem")));
    document.querySelector("textarea")?.focus();
  } catch (error) {
    byId("key-problem").textContent ||= error.message;
  }
}

export async function watchServer() {
  byId("key-form").addEventListener("submit", useKey);
  for (;;) {
    if (!document.hidden || !server.model) await lookAtModel();
    await sleep(WATCH_SECONDS);
  }
}

// The key itself stays out of a command, which may be pasted anywhere.
export function curl(path, { body, type = "application/json", withKey = server.needsKey }) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const lines = [`curl ${quoted(new URL(path, location.href).href)}`];
  if (withKey) lines.push('-H "Authorization: Bearer $API_KEY"');
  if (body) lines.push(`-H ${quoted(`Content-Type: ${type}`)}`, `-d ${quoted(body)}`);
  return lines.join(" \\\n  ");
}
