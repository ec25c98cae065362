// Draws the OpenAPI document: for each route, a command that works and an outline of its fields.
import { byId, curl, element, server, watchServer } from "./client.js";

const api = await (await fetch("openapi.json")).json();

function outline(schema, indent = "") {
  if (schema.$ref) return outline(api.components.schemas[schema.$ref.split("/").pop()], indent);
  const forms = schema.anyOf ?? schema.oneOf ?? schema.allOf;
  if (forms) return forms.map((each) => outline(each, indent)).join(" | ");
  if (schema.enum) return schema.enum.map((each) => JSON.stringify(each)).join(" | ");
  if (schema.items) return `[${outline(schema.items, indent)}]`;
  if (schema.properties) {
    const fields = Object.entries(schema.properties).map(([name, field]) => {
      const note = field.description ? `${indent}  // ${field.description}\n` : "";
      return `${note}${indent}  ${name}${schema.required?.includes(name) ? "" : "?"}: ${outline(field, `${indent}  `)}\n`;
    });
    return `{\n${fields.join("")}${indent}}`;
  }
  return schema.additionalProperties ? `{NAME: ${outline(schema.additionalProperties, indent)}}` : (schema.type ?? "any");
}

function routeCard(path, method, { summary, requestBody, responses, security }) {
  const [type, { example } = {}] = Object.entries(requestBody?.content ?? {})[0] ?? [];
  // The examples ask for an attribute that this model has.
  const [attribute = "TOXICITY"] = Object.keys(server.model?.attributes ?? {});
  const body = (typeof example === "object" ? JSON.stringify(example) : example)?.replaceAll("TOXICITY", attribute);
  const command = curl(`.${path}`, { body, type, withKey: server.needsKey && !security });
  const card = element("section", { className: "card" }, element("h2", {}, `${method.toUpperCase()} ${path}`));
  card.append(element("p", {}, summary), element("pre", { className: "command" }, command));
  for (const [title, part] of [["Request", requestBody], ["Response", responses[200]]]) {
    const schema = part?.content?.["application/json"]?.schema;
    if (schema) card.append(element("h3", {}, title), element("pre", {}, outline(schema)));
  }
  return card;
}

function attributes() {
  if (!server.model) return "Enter the key to see those of this model.";
  const named = Object.entries(server.model.attributes).map(([name, labels]) => `${name} (${labels.join(" + ")})`);
  return named.length ? `This model has: ${named.join(", ")}.` : "This model has none, so those routes refuse every call.";
}

function draw() {
  byId("keys").textContent = server.needsKey
    ? "This server needs a key. Before you run a command below, set it: export API_KEY=your-key"
    : "This server needs no key.";
  byId("attributes").textContent = attributes();
  const routes = Object.entries(api.paths).flatMap(([path, methods]) => Object.entries(methods).map((each) => [path, ...each]));
  byId("routes").replaceChildren(...routes.map((route) => routeCard(...route)));
}

server.addEventListener("change", draw);
server.addEventListener("locked", draw);
watchServer();
