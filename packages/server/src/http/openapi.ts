import type { JsonSchema } from "@graph/spec/json";
import type { Route } from "./route.ts";
import { about, anyObject, listOf, open, text } from "./schema.ts";

const ERROR = open(
  { detail: about(text, "What is wrong, and what to do."), code: text, diagnostics: listOf(anyObject) },
  "detail",
  "code",
);

const OTHERS = { 201: "Created", 202: "Begun", 204: "Nothing to send", 206: "The range" };

const BYTES = { type: "string", format: "binary" } as const;
const UPLOAD = {
  "*/*": { schema: BYTES },
  "multipart/form-data": { schema: { type: "object", properties: { file: BYTES }, required: ["file"] } },
};

const asJson = (schema: JsonSchema): object => ({ "application/json": { schema } });

function operationOf({
  method,
  path,
  summary,
  body,
  query = {},
  headers = {},
  gives,
  isOpen,
  isSigned,
  takesFile,
}: Route): object {
  const inPath = Array.from(path.matchAll(/\{(\w+)\}/g), ([, name]) => ({
    name,
    in: "path",
    required: true,
    schema: text,
  }));
  const content = {
    ...(gives.json && asJson(gives.json)),
    ...(gives.events && { "text/event-stream": { schema: about(text, gives.events) } }),
    ...(gives.file && { "*/*": { schema: { ...BYTES, description: gives.file } } }),
  };
  return {
    operationId:
      method + path.replace(/^\/api/, "").replace(/\W+(\w?)/g, (_, first: string) => first.toUpperCase()),
    summary,
    parameters: [
      ...inPath,
      ...Object.entries(query).map(([name, schema]) => ({ name, in: "query", schema })),
      ...Object.entries(headers).map(([name, description]) => ({
        name,
        in: "header",
        description,
        schema: text,
      })),
    ],
    ...(body && { requestBody: { required: Boolean(body.required?.length), content: asJson(body) } }),
    ...(isSigned && { requestBody: { content: { ...asJson({}), "*/*": { schema: text } } } }),
    ...(takesFile && { requestBody: { required: true, content: UPLOAD } }),
    ...(isOpen && { security: [] }),
    responses: {
      ...((gives.json ?? gives.events ?? gives.file) && { 200: { description: "Done", content } }),
      ...(gives.also && {
        [gives.also]: { description: OTHERS[gives.also], ...(gives.also !== 204 && { content }) },
      }),
      default: { description: "An error", content: asJson(ERROR) },
    },
  };
}

export function openapiOf(routes: readonly Route[]): object {
  const paths: Record<string, object> = {};
  for (const row of routes) paths[row.path] = { ...paths[row.path], [row.method]: operationOf(row) };
  return {
    openapi: "3.1.0",
    info: { title: "Graph", version: "1" },
    servers: [{ url: "." }],
    security: [{ token: [] }, {}],
    components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
    paths,
  };
}
