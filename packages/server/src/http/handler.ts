import { GraphError, messageOf } from "@graph/spec/errors";
import { decodeText } from "@graph/spec/internal/text";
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
import { bodyLimit } from "hono/body-limit";
import type { Caller } from "./caller.ts";
import { admit, confined } from "./confine.ts";
import { JsonList } from "./json-list.ts";
import { JsonResponse, type Route } from "./route.ts";
import { closed, type Schema } from "./schema.ts";
import { EventStream } from "./sse.ts";

const MOST_DISCARDED_BYTES = 32 * 1024 * 1024;

function checkerOf<T>(schema: Schema<T>, subject: string): (given: Json) => T {
  const conform = compileSchema(schema);
  return (given) => {
    try {
      const { value, problems } = conform(given);
      if (problems.length === 0) return structuredClone(value) as T;
      throw new Error(problems.join(" "));
    } catch (error) {
      throw new GraphError("invalid-request", `${subject} does not fit. ${messageOf(error)}`);
    }
  };
}

function bodyReaderOf(maxSize: number): (context: Context) => Promise<Uint8Array> {
  const limit = bodyLimit({
    maxSize,
    onError() {
      throw new GraphError("body-too-large", `A body may have at most ${maxSize} bytes.`);
    },
  });
  return async (context) => {
    const { url, method, headers, body } = context.req.raw;
    // Without a stated length `bodyLimit` copies the request, which fails for the stand-in of Hono's Node adapter.
    const chunks = headers.has("content-length") ? undefined : body?.values({ preventCancel: true });
    if (chunks) context.req.raw = new Request(url, { method, headers, body: chunks, duplex: "half" });
    try {
      await limit(context, async () => {});
      return new Uint8Array(await context.req.raw.arrayBuffer());
    } catch (error) {
      if (body) discard(chunks ?? body).catch(() => {});
      throw GraphError.is(error) ? error : new GraphError("invalid-request", "The body was cut off.");
    }
  };
}

/** A client that is cut off while it sends may never see the refusal, and cannot use its connection again. */
async function discard(chunks: AsyncIterable<Uint8Array>): Promise<void> {
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > MOST_DISCARDED_BYTES) return;
  }
}

/** The parts of a value that its schema names. */
function namedBy({ properties, items }: JsonSchema, value: Json): Json {
  if (items && isList(value)) return value.map((item) => namedBy(items, item));
  if (!properties || !isObject(value)) return value;
  return mapValues(properties, (schema, key) => namedBy(schema, getOwn(value, key) ?? null));
}

function parseBody(bytes: Uint8Array, { parse = JSON.parse, body: schema, ignoresOtherKeys }: Route): Json {
  try {
    const sent = decodeText(bytes, "The body");
    if (sent.trim() === "") return {};
    const body = parse(sent);
    const marked = markLongNumbers(sent);
    if (marked !== sent) refuseMarks(namedBy((ignoresOtherKeys && schema) || {}, parse(marked)), "The body");
    return body;
  } catch (error) {
    if (GraphError.is(error)) throw new GraphError("invalid-request", error.message);
    throw new GraphError("invalid-request", `The body is not JSON: ${messageOf(error)}`);
  }
}

function parseParameter(value: string, { type }: JsonSchema = {}): Json {
  if (type === "integer" && /^\d{1,15}$/.test(value)) return Number(value);
  return type === "boolean" && /^(true|false)$/.test(value) ? value === "true" : value;
}

/** Checks a request against a route's schemas, calls the route, and sends what it gives. */
export function handlerOf(
  row: Route,
  maxBodyBytes: number,
): (context: Context, caller: Caller) => Promise<Response> {
  const readBody = bodyReaderOf(maxBodyBytes);
  const checkBody = row.body && checkerOf(row.body, "The body");
  // What a closed body refuses must not be lost by being put in the address, as in ?mode=dry.
  const query = row.query ?? (row.body?.additionalProperties === false ? {} : undefined);
  const checkQuery = query && checkerOf(closed(query), "The query");
  return async (context, caller) => {
    const { req } = context;
    const request = req.raw;
    admit(row, caller, request);
    const parameters = Object.entries(req.query())
      .filter(([key, value]) => value !== "" && (!row.ignoresOtherQuery || getOwn(row.query ?? {}, key)))
      .map(([key, value]) => [key, parseParameter(value, row.query?.[key])]);
    const call = await confined(row, {
      query: checkQuery?.(Object.fromEntries(parameters)) ?? {},
      body: checkBody?.(parseBody(await readBody(context), row)),
      param: req.param("id") ?? req.param("path") ?? "",
      name: req.param("name") ?? "",
      request,
      bytes: () => readBody(context),
      caller,
    });
    const result = await row.handle(call);
    if (result instanceof Response) return result;
    if (result instanceof EventStream) return result.respond(context);
    if (result instanceof JsonList) return result.respond();
    return result instanceof JsonResponse ? Response.json(result.body, result.init) : Response.json(result);
  };
}
