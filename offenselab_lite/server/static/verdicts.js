// A result of /v1/classify in words.
const LANGUAGES = new Intl.DisplayNames("en", { type: "language" });

export const tone = (result) => ({ true: "flagged", false: "passed" })[result.flagged] ?? "";

export function decision(result) {
  const labels = result.labels.join(", ") || "no label";
  return result.outcome ? `${result.outcome}: ${labels}` : labels;
}

export function reasons(result) {
  const language = result.unsupported_language;
  return language ? `The model does not read ${LANGUAGES.of(language)}, so its scores say little.` : "";
}
