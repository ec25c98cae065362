// Posts reach the page through textContent and append alone, so they can never become markup.
const POSTS_A_CALL = 50;
const MOST_POSTS = 5000;
const MOST_BYTES = 5_000_000;
const PAUSE_MS = 250;

const byId = (id) => document.getElementById(id);
let key = "";
let model = null;
let latestPost = 0;
let latestList = 0;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

async function call(path, body) {
  const headers = { "Content-Type": "application/json" };
  if (key) headers.Authorization = `Bearer ${key}`;
  const response = await fetch(path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) });
  const answer = await response.json();
  if (response.status === 401) byId("key-form").hidden = false;
  if (!response.ok) throw Object.assign(new Error(answer.error.message), { response });
  return answer;
}

async function patiently(path, body) {
  for (;;) {
    try {
      return await call(path, body);
    } catch (error) {
      const seconds = Number(error.response?.headers.get("Retry-After"));
      if (!seconds) throw error;
      await new Promise((resume) => setTimeout(resume, 1000 * seconds));
    }
  }
}

const reporting = (action) => async (event) => {
  try {
    await action(event);
    byId("problem").hidden = true;
  } catch (error) {
    Object.assign(byId("problem"), { hidden: false, textContent: error.message });
  }
};

function decision(result) {
  const labels = result.labels.join(", ") || "no label";
  return result.outcome ? `${result.outcome}: ${labels}` : labels;
}

function harm(result) {
  const scores = Object.entries(result.scores).filter(([label]) => label !== model.harmless_label);
  return Math.max(...scores.map(([, score]) => score));
}

function highlighted(post, words) {
  const characters = Array.from(post); // Offsets count code points.
  const pieces = [];
  let done = 0;
  for (const { start, end, weight } of words) {
    const mark = element("mark", { title: `Weight ${weight.toFixed(2)}` }, characters.slice(start, end).join(""));
    pieces.push(characters.slice(done, start).join(""), mark);
    done = end;
  }
  return [...pieces, characters.slice(done).join("")];
}

async function scorePost() {
  const post = byId("post").value;
  const turn = ++latestPost;
  if (!post.trim()) return void (byId("answer").hidden = true);
  const [result] = (await patiently("v1/classify", { posts: [post], explain: true })).results;
  if (turn !== latestPost) return;
  byId("answer").hidden = false;
  Object.assign(byId("decision"), { textContent: decision(result), className: { true: "flagged", false: "passed" }[result.flagged] ?? "" });
  byId("words").hidden = !result.words.length;
  byId("words").replaceChildren(...highlighted(post, result.words));
  byId("scores").replaceChildren(
    ...Object.entries(result.scores).map(([label, value]) =>
      element(
        "tr",
        { className: result.flagged && result.labels.includes(label) ? "given" : "" },
        element("th", { scope: "row" }, label),
        element("td", { className: "bar" }, element("progress", { value, max: 1, ariaLabel: label })),
        element("td", {}, value.toFixed(2)),
      ),
    ),
  );
}

async function rankList() {
  const posts = byId("list").value.split(/\r?\n/).filter((line) => line.trim());
  if (posts.length > MOST_POSTS) throw new Error(`The page ranks up to ${MOST_POSTS} posts. For more, use offenselab score.`);
  const turn = ++latestList;
  const results = [];
  model ??= await call("v1/model");
  if (!model.multi_label && model.harmless_label === null) {
    throw new Error("To rank posts by harm, train this model with --harmless_label.");
  }
  while (results.length < posts.length) {
    byId("progress").textContent = `Scored ${results.length} of ${posts.length}.`;
    const next = posts.slice(results.length, results.length + POSTS_A_CALL);
    results.push(...(await patiently("v1/classify", { posts: next })).results);
    if (turn !== latestList) return;
  }
  const ranked = results.map((result, place) => ({ result, post: posts[place] }));
  ranked.sort((one, other) => harm(other.result) - harm(one.result));
  byId("progress").textContent = `${results.filter((result) => result.flagged).length} of ${posts.length} flagged.`;
  byId("ranking").hidden = !posts.length;
  byId("ranking").tBodies[0].replaceChildren(
    ...ranked.map(({ result, post }) =>
      element(
        "tr",
        { className: result.flagged ? "given" : "" },
        element("td", {}, harm(result).toFixed(2)),
        element("td", {}, decision(result)),
        element("td", { dir: "auto", className: "post" }, post),
      ),
    ),
  );
}

async function rankFile(file) {
  if (!file) return;
  if (file.size > MOST_BYTES) throw new Error("That file is over 5 MB. For large ones, use offenselab score.");
  const text = await file.text();
  if (/[\0\ufffd]/.test(text)) throw new Error("That file is not text in UTF-8. Save it as that, with one post on each line.");
  byId("list").value = text;
  await rankList();
}

// The key stays out of what is copied, which may be pasted anywhere.
function showCall() {
  const address = new URL("v1/classify", location.href).href;
  const body = JSON.stringify({ posts: [byId("post").value || "a post"] });
  const forShell = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const calls = {
    curl: [
      `curl ${forShell(address)} \\`,
      "  -H 'Content-Type: application/json' \\",
      key ? '  -H "Authorization: Bearer $API_KEY" \\' : null,
      `  -d ${forShell(body)}`,
    ],
    Python: [
      key ? "import os\n" : null,
      "import requests\n",
      "response = requests.post(",
      `    ${JSON.stringify(address)},`,
      key ? '    headers={"Authorization": "Bearer " + os.environ["API_KEY"]},' : null,
      `    json=${body},`,
      ")",
      'print(response.json()["results"])',
    ],
    JavaScript: [
      `const response = await fetch(${JSON.stringify(address)}, {`,
      '  method: "POST",',
      `  headers: { "Content-Type": "application/json"${key ? ', Authorization: "Bearer " + process.env.API_KEY' : ""} },`,
      `  body: JSON.stringify(${body}),`,
      "});",
      "console.log((await response.json()).results);",
    ],
  };
  byId("call").textContent = calls[byId("language").value].filter(Boolean).join("\n");
  byId("copied").textContent = "";
}

async function copyCall() {
  getSelection().selectAllChildren(byId("call"));
  const isCopied = await navigator.clipboard?.writeText(byId("call").textContent).then(() => true, () => false);
  byId("copied").textContent = isCopied ? "Copied." : "Selected: copy it with the keyboard.";
}

async function connect() {
  showCall();
  model = await call("v1/model");
  byId("model").textContent = model.model;
  byId("key-form").hidden = true;
  await scorePost();
}

let pause;
byId("post").addEventListener("input", () => {
  showCall();
  clearTimeout(pause);
  pause = setTimeout(reporting(scorePost), PAUSE_MS);
});
byId("key-form").addEventListener("submit", reporting(async (event) => {
  event.preventDefault();
  key = byId("key").value.trim();
  await connect();
  byId("post").focus();
}));
byId("rank").addEventListener("click", reporting(rankList));
byId("file").addEventListener("change", reporting((event) => rankFile(event.target.files[0])));
byId("drop").addEventListener("dragover", (event) => event.preventDefault());
byId("drop").addEventListener("drop", reporting((event) => {
  if (event.dataTransfer.files.length) event.preventDefault();
  return rankFile(event.dataTransfer.files[0]);
}));
byId("language").addEventListener("change", showCall);
byId("copy").addEventListener("click", copyCall);
reporting(connect)();
