// The OpenAPI document as an outline of each route's fields.
const api = await (await fetch("openapi.json")).json();

function outline(schema, indent = "") {
  if (schema.$ref) return outline(api.components.schemas[schema.$ref.split("/").pop()], indent);
  const forms = schema.anyOf ?? schema.oneOf;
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
  return schema.additionalProperties ? `{name: ${outline(schema.additionalProperties, indent)}}` : (schema.type ?? "any");
}

for (const [path, methods] of Object.entries(api.paths)) {
  for (const [method, { summary, requestBody, responses }] of Object.entries(methods)) {
    const card = Object.assign(document.createElement("section"), { className: "card" });
    const add = (tag, textContent) => card.append(Object.assign(document.createElement(tag), { textContent }));
    add("h2", `${method.toUpperCase()} ${path}`);
    add("p", summary);
    for (const [title, part] of [["Request", requestBody], ["Response", responses[200]]]) {
      if (part) add("pre", `${title} ${outline(part.content["application/json"].schema)}`);
    }
    document.getElementById("routes").append(card);
  }
}
