// Puts a result of /v1/classify into words.
import { server } from "./client.js";

const LANGUAGES = new Intl.DisplayNames("en", { type: "language" });

export const tone = (result) => ({ true: "flagged", false: "passed" })[result.flagged] ?? "";

// A policy may flag a post whose likeliest label is the harmless one.
export function decision({ labels, flagged, flagged_for, outcome }) {
  const given = labels.filter((label) => !flagged || label !== server.model.harmless_label);
  const named = [...new Set([...given, ...flagged_for])].join(", ") || "no label";
  return outcome ? `${outcome}: ${named}` : named;
}

// A cause reads like "deny.insult: noob*" or "policy.review".
function inWords(cause, language) {
  const [, kind, name, phrase] = cause.match(/^(\w+)(?:\.(.*?))?(?:: (.*))?$/s);
  if (kind === "unsupported_language") return `its language, ${LANGUAGES.of(language)}, which the model does not read`;
  const known = {
    model: "the model",
    deny: `the denied word “${phrase}” (${name})`,
    allow: `the allowed phrase “${phrase}”`,
    thresholds: `your threshold for ${name}`,
    policy: "the policy",
    self_harm: "signs of self-harm, which a person should see",
  };
  return known[kind] ?? cause;
}

export function reasons({ decided_by, unsupported_language }) {
  return `Decided by ${decided_by.map((cause) => inWords(cause, unsupported_language)).join("; ")}.`;
}
