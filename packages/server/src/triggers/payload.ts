import { GraphError, messageOf } from "@graph/spec/errors";
import { decodeText } from "@graph/spec/internal/text";
import {
  isObject,
  type Json,
  type JsonObject,
  type JsonSchema,
  mapTexts,
  markLongNumbers,
  replaceMarks,
  toText,
} from "@graph/spec/json";

/** The sender's and those that a proxy adds. */
const CREDENTIAL =
  /auth|cookie|signature|token|secret|key|passw|credential|jwt|session|assertion|cert|oidc|hmac/;

const SHORTEST_HIDDEN = 12;

export function visibleHeaders(headers: Headers, secret: string): JsonObject {
  const isVisible = ([name, value]: [string, string]): boolean =>
    (name === "idempotency-key" || !CREDENTIAL.test(name)) && !value.includes(secret);
  return Object.fromEntries([...headers].filter(isVisible));
}

/** A sender may quote its own settings. A short secret could be an ordinary word of the body, so it is left alone. */
export function withoutSecret(body: Json, secret: string, variable: string): Json {
  if (secret.length < SHORTEST_HIDDEN) return body;
  return mapTexts(body, (text) => text.replaceAll(secret, () => `\${${variable}}`));
}

/** Nobody can ask a sender to quote its long ids, so they become text here. */
function parseJson(text: string): Json {
  const marked = markLongNumbers(text);
  return marked === text ? JSON.parse(text) : replaceMarks(JSON.parse(marked), (digits) => digits);
}

/** JSON, a form's fields, or else text. */
export function bodyOf(bytes: Uint8Array, headers: Headers, isFromGitHub: boolean): Json {
  const type = headers.get("content-type")?.toLowerCase() ?? "";
  try {
    const text = decodeText(bytes, "The body");
    if (text.trim() === "") return null;
    if (type.includes("json")) return parseJson(text);
    try {
      // curl and fetch call JSON a form or plain text, unless they are told otherwise.
      if (/^\s*[{[]/.test(text)) return parseJson(text);
    } catch {}
    if (!type.startsWith("application/x-www-form-urlencoded")) return text;
    const fields = Object.fromEntries(new URLSearchParams(text));
    return isFromGitHub && fields.payload !== undefined ? parseJson(fields.payload) : fields;
  } catch (error) {
    const problem = GraphError.is(error) ? "UTF-8 text." : `JSON: ${messageOf(error)}`;
    throw new GraphError("invalid-request", `The body is not ${problem}`);
  }
}

/** For a trigger with no `input`: the fields of the body that the graph declares, or else all of it as the graph's one field. */
export function inputFrom(body: Json, { properties, required = [] }: JsonSchema): Json {
  if (!properties) return body;
  const names = Object.keys(properties);
  const declared = isObject(body) ? Object.entries(body).filter(([name]) => names.includes(name)) : [];
  const [only, another] = required.length > 0 ? required : isObject(body) ? [] : names;
  if (only === undefined || another !== undefined || declared.some(([name]) => name === only))
    return Object.fromEntries(declared);
  return { [only]: properties[only]?.type === "string" && body !== null ? toText(body) : body };
}
