// Ranks a list of posts by harm, and lets a moderator mark them for training.
import { byId, classify, element, latestOnly, server } from "./client.js";
import { lines, readTable, textColumn } from "./tables.js";
import { decision, reasons, tone } from "./verdicts.js";

const MOST_POSTS = 5000;
const POSTS_A_CALL = 50;
const CHARACTERS_A_CALL = 20_000;
const REFUSED_POST = [400, 413];
const MARK_KEYS = { k: "keep", r: "remove", u: null };

// Marks go by a post's text, so they outlast a new ranking, another list and another model.
const marks = new Map();
let hasUnsavedMarks = false;
let table = null; // It holds the rows of the file that is ranked, if there is one.
let readPosts = null; // This function returns the posts that the user last asked to rank.

// A batch that is refused is halved until the post at fault stands alone.
async function judge(posts, signal, notice) {
  try {
    const results = await classify({ posts }, signal, notice);
    return posts.map((post, place) => ({ post, result: results[place] }));
  } catch (error) {
    if (!REFUSED_POST.includes(error.status)) throw error;
    if (posts.length === 1) return [{ post: posts[0], fault: error.message.replace(/^posts\.0: String/, "A post") }];
    const half = Math.ceil(posts.length / 2);
    return [...(await judge(posts.slice(0, half), signal, notice)), ...(await judge(posts.slice(half), signal, notice))];
  }
}

function nextBatch(posts, start) {
  let characters = 0;
  const fits = (post, place) => (characters += post.length) <= CHARACTERS_A_CALL || place === 0;
  return posts.slice(start, start + POSTS_A_CALL).filter(fits);
}

function harm({ scores }) {
  const { multi_label, harmless_label } = server.model;
  return multi_label ? Math.max(...Object.values(scores)) : 1 - scores[harmless_label];
}

// Posts that could not be scored come first. The others go by their verdict, and then by their score.
function urgency({ result }) {
  return result ? 2 * (result.flagged + (result.outcome === "remove")) + harm(result) : Number.MAX_VALUE;
}

const rank = latestOnly(byId("list-problem"), async (signal, notice) => {
  byId("ranking").replaceChildren();
  byId("progress").textContent = "";
  if (!readPosts) return;
  const posts = await readPosts();
  if (!posts.length) throw new Error("There are no posts to rank.");
  if (posts.length > MOST_POSTS) throw new Error(`The page ranks up to ${MOST_POSTS} posts. For more, use run_classifier --predict_file.`);
  const judged = [];
  while (judged.length < posts.length) {
    signal.throwIfAborted();
    byId("progress").textContent = `Scored ${judged.length} of ${posts.length}.`;
    judged.push(...(await judge(nextBatch(posts, judged.length), signal, notice)));
  }
  if (server.model?.multi_label === false && server.model.harmless_label === null) {
    throw new Error("To rank posts by harm, train this model with --harmless_label.");
  }
  const flagged = judged.filter(({ result }) => result?.flagged).length;
  const faults = judged.filter(({ fault }) => fault).length;
  byId("progress").textContent = `${flagged} of ${posts.length} flagged${faults ? `, and ${faults} not scored` : ""}.`;
  byId("ranking").replaceChildren(...judged.sort((one, other) => urgency(other) - urgency(one)).map(rankedRow));
  byId("ranking").firstChild.tabIndex = 0;
  showMarks();
});

function rankedRow({ post, result, fault }) {
  const verdict = result ? `${harm(result).toFixed(2)} · ${decision(result)}` : "Not scored";
  const buttons = [["keep", "Keep"], ["remove", "Remove"]].map(([value, name]) => element("button", { value }, name));
  return element(
    "li",
    { tabIndex: -1, post },
    element("p", { dir: "auto", className: "post" }, post),
    element("p", { className: `verdict ${result ? tone(result) : "flagged"}` }, verdict, element("small", {}, fault ?? reasons(result))),
    element("div", { className: "marks" }, ...(result && post.trim() ? buttons : [])),
  );
}

function showMarks() {
  for (const button of byId("ranking").querySelectorAll("button")) {
    const isPressed = String(marks.get(button.closest("li").post) === button.value);
    if (button.ariaPressed !== isPressed) button.ariaPressed = isPressed;
  }
  const removed = [...marks.values()].filter((mark) => mark === "remove").length;
  byId("marked").textContent = `${marks.size - removed} to keep, ${removed} to remove`;
  byId("download").disabled = !marks.size;
  byId("marking").hidden = false;
}

function setMark(row, mark) {
  if (!row.querySelector("button")) return;
  if (mark) marks.set(row.post, mark);
  else marks.delete(row.post);
  hasUnsavedMarks = marks.size > 0;
  showMarks();
}

function onKey(event) {
  const row = event.target.closest("li");
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (key in MARK_KEYS && !event.repeat) setMark(row, MARK_KEYS[key]);
  else if (key !== "arrowup" && key !== "arrowdown") return;
  event.preventDefault();
  if (key !== "u") (key === "arrowup" ? row.previousSibling : row.nextSibling)?.focus();
}

// JSON Lines keeps each post exactly as it is, and no spreadsheet runs it.
function download() {
  const records = [...marks].map(([text, label]) => `${JSON.stringify({ text: text.toWellFormed(), label })}\n`);
  const href = URL.createObjectURL(new Blob(records, { type: "application/jsonl" }));
  element("a", { href, download: "marked.jsonl" }).click();
  hasUnsavedMarks = false;
}

const tableBody = () => table.slice(byId("header").checked ? 1 : 0);
const tablePosts = () => tableBody().map((row) => row[byId("column").value] ?? "");

function offerColumns() {
  const names = (table[0] ?? []).map((name, column) => (byId("header").checked && name) || `Column ${column + 1}`);
  byId("column").replaceChildren(...names.map((name, value) => element("option", { value }, name)));
  byId("column").value = textColumn(names, tableBody());
}

function rankFrom(source) {
  readPosts = source;
  rank();
}

function rankFile(file) {
  byId("table").hidden = true;
  byId("list").value = byId("file").value = ""; // The same file can then be chosen again.
  rankFrom(async () => {
    const asked = readPosts;
    const { rows, hasHeader, isGuess } = await readTable(file);
    if (asked !== readPosts) return [];
    [table, readPosts] = [rows, tablePosts];
    byId("file-name").textContent = file.name;
    byId("header").checked = hasHeader;
    byId("header").parentNode.hidden = !isGuess;
    byId("table").hidden = false;
    offerColumns();
    return tablePosts();
  });
}

byId("rank").addEventListener("click", () => {
  const posts = lines(byId("list").value);
  rankFrom(byId("table").hidden ? () => posts : tablePosts);
});
byId("list").addEventListener("input", () => (byId("table").hidden = true));
byId("file").addEventListener("change", ({ target }) => target.files.length && rankFile(target.files[0]));
byId("header").addEventListener("change", offerColumns);
byId("table").addEventListener("change", rank);
byId("ranking").addEventListener("keydown", onKey);
byId("ranking").addEventListener("click", ({ target }) => {
  if (target.matches("button")) setMark(target.closest("li"), target.ariaPressed === "true" ? null : target.value);
});
byId("download").addEventListener("click", download);
server.addEventListener("change", rank);
// A file that is dropped beside the list would otherwise replace the page, and the marks with it.
addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  rankFile(event.dataTransfer.files[0]);
});
addEventListener("beforeunload", (event) => hasUnsavedMarks && event.preventDefault());
