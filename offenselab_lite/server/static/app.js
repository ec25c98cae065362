// Scores a post as it is typed, and writes the call that does the same.
import { byId, classify, curl, element, latestOnly, server, watchServer } from "./client.js";
import { decision, reasons, tone } from "./verdicts.js";
import "./ranking.js";

const PAUSE_MS = 250;
const DENIED_WEIGHT = 100; // The server gives it to a word that the rules deny.

const weightInWords = (weight) => (weight === DENIED_WEIGHT ? "(denied)" : weight.toFixed(2));

function highlighted(post, words) {
  const characters = Array.from(post); // Offsets count code points.
  const pieces = [];
  let done = 0;
  for (const { start, end, weight } of words) {
    const mark = element("mark", { title: weightInWords(weight) }, characters.slice(start, end).join(""));
    mark.style.setProperty("--strength", weight / (weight + 1));
    pieces.push(characters.slice(done, start).join(""), mark);
    done = end;
  }
  return [...pieces, characters.slice(done).join("")];
}

// The words speak for the strongest label that was given. Those of a harmless post are not shown.
function showWords(post, { words = [], labels, scores, flagged }) {
  const [label] = labels.filter((each) => each in scores).sort((one, other) => scores[other] - scores[one]);
  byId("explanation").hidden = !words.length || !label || flagged === false || label === server.model.harmless_label;
  if (byId("explanation").hidden) return byId("words").replaceChildren();
  const strongestFirst = [...words].sort((one, other) => other.weight - one.weight);
  const weights = new Set(strongestFirst.map(({ word, weight }) => `${word} ${weightInWords(weight)}`));
  // Beside a denied word, the model's own words may speak for another label.
  const subject = strongestFirst[0].weight === DENIED_WEIGHT ? "the verdict" : `“${label}”`;
  byId("words").replaceChildren(...highlighted(post, words));
  byId("caption").textContent =
    `The deeper the shade, the more a word speaks for ${subject}. ` +
    `Weights, in log-odds: ${[...weights].join(", ")}.`;
}

function scoreRow(result, label, value) {
  return element(
    "tr",
    { className: result.flagged_for.includes(label) ? "flagged" : "" },
    element("th", { scope: "row" }, label),
    element("td", { className: "bar" }, element("progress", { value, max: 1, ariaLabel: label })),
    element("td", {}, value.toFixed(2)),
  );
}

const scorePost = latestOnly(byId("problem"), async (signal, notice) => {
  const posts = [byId("post").value];
  byId("answer").hidden = true;
  byId("decision").textContent = "";
  if (!posts[0].trim()) return;
  await new Promise((resume) => setTimeout(resume, PAUSE_MS));
  const [result] = await classify({ posts, explain: true }, signal, notice).catch((error) => {
    if (!error.status) throw error;
    return classify({ posts }, signal, notice); // A post that is too long to explain may still be scored.
  });
  byId("answer").hidden = false;
  Object.assign(byId("decision"), { textContent: decision(result), className: tone(result) });
  byId("reasons").textContent = reasons(result);
  showWords(posts[0], result);
  const scores = { ...result.scores, ...result.base_scores, ...result.scores }; // The model's own come first, and win.
  byId("scores").replaceChildren(...Object.entries(scores).map((score) => scoreRow(result, ...score)));
});

function showCall() {
  const address = JSON.stringify(new URL("v1/classify", location.href).href);
  const body = JSON.stringify({ posts: [byId("post").value || "a post"] });
  const { needsKey } = server;
  const calls = {
    curl: [curl("v1/classify", { body })],
    Python: [
      needsKey && "import os\n",
      "import requests\n",
      "response = requests.post(",
      `    ${address},`,
      needsKey && '    headers={"Authorization": "Bearer " + os.environ["API_KEY"]},',
      `    json=${body},`,
      ")",
      "print(response.json())",
    ],
    JavaScript: [
      `const response = await fetch(${address}, {`,
      '  method: "POST",',
      `  headers: { "Content-Type": "application/json"${needsKey ? ', Authorization: "Bearer " + process.env.API_KEY' : ""} },`,
      `  body: JSON.stringify(${body}),`,
      "});",
      "console.log(await response.json());",
    ],
  };
  const comment = byId("language").value === "JavaScript" ? "//" : "#";
  const advice = needsKey && `${comment} First set the environment variable API_KEY to your key.`;
  byId("call").textContent = [advice, ...calls[byId("language").value]].filter(Boolean).join("\n");
  byId("copied").textContent = "";
}

async function copyCall() {
  getSelection().selectAllChildren(byId("call"));
  const isCopied = await navigator.clipboard?.writeText(byId("call").textContent).then(() => true, () => false);
  byId("copied").textContent = isCopied ? "Copied." : "Selected: copy it with the keyboard.";
}

for (const update of [showCall, scorePost]) {
  byId("post").addEventListener("input", update);
  server.addEventListener("change", update);
  server.addEventListener("locked", update);
}
byId("language").addEventListener("change", showCall);
byId("copy").addEventListener("click", copyCall);
showCall();
watchServer();
