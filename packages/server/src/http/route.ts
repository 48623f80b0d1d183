import { GraphError, messageOf } from "@graph/spec/errors";
import {
  getOwn,
  isList,
  isObject,
  type Json,
  type JsonSchema,
  mapValues,
  markLongNumbers,
  refuseMarks,
} from "@graph/spec/json";
import { compileSchema } from "@graph/spec/plan";
import type { Context } from "hono";

export interface Call<Body, Query> {
  body: Body;
  query: Query;
  /** The route's one parameter, decoded. */
  param: string;
  request: Request;
}

/** One row of the API. The router, the checks on requests and the OpenAPI document all come from these. */
export interface Route<Body = never, Query = never> {
  method: "get" | "post" | "put" | "delete";
  /** `{id}` is one segment, and `{path}` is the rest. */
  path: string;
  summary: string;
  body?: JsonSchema;
  query?: Record<string, JsonSchema>;
  /** A JSON body, server-sent events, or either. */
  gives: { json?: JsonSchema; events?: string; also?: 201 | 202 };
  /** It needs no token. */
  isOpen?: boolean;
  /** Only what `body` names is read, so a long number anywhere else does no harm. */
  ignoresOtherKeys?: boolean;
  /** Reads the body in place of `JSON.parse`. */
  parse?(text: string): Json;
  /** Anything but a `Response` is sent as JSON. */
  handle(call: Call<Body, Query>): unknown;
}

export const route = <Body = never, Query = never>(row: Route<Body, Query>): Route => row;

export const text: JsonSchema = { type: "string" };
export const count: JsonSchema = { type: "integer", minimum: 0 };
export const flag: JsonSchema = { type: "boolean" };
export const anyObject: JsonSchema = { type: "object" };
export const listOf = (items: JsonSchema): JsonSchema => ({ type: "array", items });
export const about = (schema: JsonSchema, description: string): JsonSchema => ({ ...schema, description });

export function open(properties: Record<string, JsonSchema>, ...required: string[]): JsonSchema {
  return { type: "object", properties, required };
}

/** A misspelt key is an error: a lost `mode` would make a real run of a dry one. */
export function closed(properties: Record<string, JsonSchema>, ...required: string[]): JsonSchema {
  return { ...open(properties, ...required), additionalProperties: false };
}

function checker(schema: JsonSchema, subject: string): (given: Json) => never {
  const conform = compileSchema(schema);
  return (given) => {
    try {
      const { value, problems } = conform(given);
      if (problems.length === 0) return structuredClone(value) as never;
      throw new Error(problems.join(" "));
    } catch (error) {
      throw new GraphError("invalid-request", `${subject} does not fit. ${messageOf(error)}`);
    }
  };
}

/** A client that is cut off while it sends may never see the refusal. */
const MOST_DISCARDED = 32 * 1024 * 1024;

/** Hono's own limit copies the request, which fails for Node's unless the global `Request` is replaced. */
async function readBytes(request: Request, most: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  const stated = Number(request.headers.get("content-length")) || 0;
  const reader = stated > most ? undefined : request.body?.getReader();
  let size = 0;
  while (reader && size <= most + MOST_DISCARDED) {
    const { value } = await reader.read().catch(cutOff);
    if (!value) break;
    size += value.length;
    if (size <= most) chunks.push(value);
  }
  if (Math.max(size, stated) <= most) return Buffer.concat(chunks);
  throw new GraphError("body-too-large", `A body may have at most ${most} bytes.`);
}

function cutOff(): never {
  throw new GraphError("invalid-request", "The body was cut off.");
}

function namedBy({ properties, items }: JsonSchema, value: Json): Json {
  if (items && isList(value)) return value.map((item) => namedBy(items, item));
  if (!properties || !isObject(value)) return value;
  return mapValues(properties, (schema, key) => namedBy(schema, getOwn(value, key) ?? null));
}

function parseBody(bytes: Buffer, { parse = JSON.parse, body: schema = {}, ignoresOtherKeys }: Route): Json {
  try {
    const sent = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    if (sent.trim() === "") return {};
    const body = parse(sent);
    const marked = markLongNumbers(sent);
    if (marked !== sent) refuseMarks(namedBy(ignoresOtherKeys ? schema : {}, parse(marked)), "The body");
    return body;
  } catch (error) {
    if (GraphError.is(error)) throw new GraphError("invalid-request", error.message);
    throw new GraphError("invalid-request", `The body is not JSON in UTF-8: ${messageOf(error)}`);
  }
}

function typed(value: string, { type }: JsonSchema = {}): Json {
  if (type === "integer" && /^\d{1,15}$/.test(value)) return Number(value);
  return type === "boolean" && /^(true|false)$/.test(value) ? value === "true" : value;
}

export function handlerOf(row: Route, maxBodyBytes: number): (context: Context) => Promise<Response> {
  const checkBody = row.body && checker(row.body, "The body");
  // What a closed body refuses must not be lost by being put in the address, as in ?mode=dry.
  const query = row.query ?? (row.body?.additionalProperties === false ? {} : undefined);
  const checkQuery = query && checker(closed(query), "The query");
  return async ({ req }) => {
    const given = Object.entries(req.query()).filter(([, value]) => value !== "");
    const result = await row.handle({
      query: checkQuery?.(
        Object.fromEntries(given.map(([key, value]) => [key, typed(value, row.query?.[key])])),
      ),
      body: checkBody?.(parseBody(await readBytes(req.raw, maxBodyBytes), row)),
      param: req.param("id") ?? req.param("path") ?? "",
      request: req.raw,
    } as Call<never, never>);
    return result instanceof Response ? result : Response.json(result);
  };
}
