// Reads a file of posts in the browser, as rows of cells.
const MOST_BYTES = 5_000_000;
const FOR_THE_REST = "run_classifier --predict_file reads it.";
// Our own files put an apostrophe before text that a spreadsheet would run.
const FORMULA_GUARD = /^'(?='* *[-=+@\t\r\n－＝＋＠])/;
const POST = "(tweet|comment|message|post|review)";
const TEXT_NAMES = [
  new RegExp(`^((full)?text|${POST}(text|body|content))$`),
  new RegExp(`^(${POST}s?|body|content|sentence)$`),
];

export const lines = (text) => text.split(/\r\n?|\n/).filter((line) => line.trim());

// Returns `rows` and `hasHeader`. `isGuess` is true where `hasHeader` had to be guessed.
export async function readTable(file) {
  if (file.size > MOST_BYTES) throw new Error(`That file is over 5 MB. ${FOR_THE_REST}`);
  const text = decode(new Uint8Array(await file.arrayBuffer()));
  const kind = file.name.toLowerCase().split(".").pop();
  if (["json", "jsonl", "ndjson"].includes(kind)) return { rows: jsonRows(text, kind), hasHeader: true };
  if (!["csv", "tsv"].includes(kind)) return { rows: lines(text).map((line) => [line]), hasHeader: false };
  const rows = delimitedRows(text);
  const isName = (cell) => /^(\p{L}[\p{L}\p{N}_.:/-]*( [\p{L}\p{N}]+)?)?$/u.test(cell.trim());
  const first = rows[0] ?? [];
  return { rows, hasHeader: namedColumn(first) >= 0 || (first.length > 1 && first.every(isName)), isGuess: true };
}

// Returns the column with a usual name for posts, or else the one with the most words.
export function textColumn(names, rows) {
  if (namedColumn(names) >= 0) return namedColumn(names);
  const words = names.map((_, column) => rows.reduce((sum, row) => sum + (row[column] ?? "").split(" ").length, 0));
  return words.indexOf(Math.max(...words));
}

function namedColumn(names) {
  const plain = names.map((name) => name.toLowerCase().replace(/[\s_.-]/g, ""));
  const places = TEXT_NAMES.map((usual) => plain.findIndex((name) => usual.test(name)));
  return places.find((place) => place >= 0) ?? -1;
}

function decode(bytes) {
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.slice(0, 2).join()] ?? "utf-8";
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
    if (!text.includes("\0")) return text;
  } catch {
    // Bytes that do not decode get the same advice as a binary file.
  }
  throw new Error(`That file is not text in UTF-8. Save it as CSV in UTF-8. As it is, ${FOR_THE_REST}`);
}

function delimitedRows(text) {
  const head = (lines(text)[0] ?? "").replace(/"[^"]*"/g, "");
  // The line break stands for a file with a single column, and wins if no other mark is there.
  const [delimiter] = ["\n", "\t", ",", ";"].sort((one, other) => head.split(other).length - head.split(one).length);
  const cells = new RegExp(`(?:"([^"]*(?:""[^"]*)*)"|([^${delimiter}\r\n]*))(\r\n?|\n|${delimiter}|$)`, "g");
  const rows = [[]];
  for (const [, quoted, bare, end] of text.matchAll(cells)) {
    rows.at(-1).push((quoted?.replaceAll('""', '"') ?? bare).replace(FORMULA_GUARD, ""));
    if (!/^[\t,;]$/.test(end)) rows.push([]);
  }
  const filled = rows.filter((row) => row.some((cell) => cell.trim()));
  const wide = filled.findIndex((row) => row.slice(filled[0].length).some(Boolean));
  if (wide >= 0) throw new Error(`Row ${wide + 1} has more cells than the first. Put its post in double quotes.`);
  return filled;
}

function jsonRows(text, kind) {
  let records;
  try {
    records = kind === "json" ? JSON.parse(text) : lines(text).map((line) => JSON.parse(line));
  } catch (error) {
    throw new Error(`That file is not valid ${kind.toUpperCase()}: ${error.message}`);
  }
  if (!Array.isArray(records)) throw new Error(`That file is not a list of posts. ${FOR_THE_REST}`);
  const flat = records.map((record) => new Map(fields(record)));
  const names = [...new Set(flat.flatMap((record) => [...record.keys()]))];
  return [names, ...flat.map((record) => names.map((name) => record.get(name)))];
}

// Nested fields get names such as message.body.
function fields(value, path = []) {
  if (value === null || typeof value !== "object") return [[path.join(".") || "text", String(value ?? "")]];
  return Object.entries(value).flatMap(([name, inner]) => fields(inner, [...path, name]));
}
