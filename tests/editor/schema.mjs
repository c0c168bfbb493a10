// Checks messages against a JSON schema that is generated from the protocol's published TypeScript types.

import { Ajv } from "ajv";
import { createRequire } from "node:module";
import { createGenerator } from "ts-json-schema-generator";

const types = createRequire(import.meta.url).resolve("@vscode/debugprotocol/lib/debugProtocol.d.ts");
const generated = createGenerator({ path: types, type: "*", skipTypeCheck: true, jsDoc: "none" }).createSchema("*");
// The types say `number` where the specification says integer.
const schema = JSON.parse(JSON.stringify(generated).replaceAll('"number"', '"integer"'));
const ajv = new Ajv({ strict: false }).addSchema(schema, "dap");

// NVIDIA's two additions have only the base types.
const additions = { ChangeCudaFocusResponse: "Response", ChangedCudaFocusEvent: "Event" };

function typeOf(message) {
  if (message.type === "response" && !message.success) return "ErrorResponse";
  const name = message.type === "event" ? `${message.event}Event` : `${message.command}Response`;
  const capitalised = name[0].toUpperCase() + name.slice(1);
  return additions[capitalised] ?? capitalised;
}

// Empty for a valid message. A field that the protocol doesn't have is a problem too.
export function problemsOf(message) {
  const validate = ajv.getSchema(`dap#/definitions/DebugProtocol.${typeOf(message)}`);
  if (!validate) return `The protocol has no ${typeOf(message)}.`;
  return validate(message) ? "" : `${ajv.errorsText(validate.errors)} in ${JSON.stringify(message)}`;
}
