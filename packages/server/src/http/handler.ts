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
import { readBody } from "./body.ts";
import type { Caller } from "./caller.ts";
import { admit, confined } from "./confine.ts";
import { JsonList } from "./json-list.ts";
import { JsonResponse, type Route } from "./route.ts";
import { closed, type Schema } from "./schema.ts";
import { EventStream } from "./sse.ts";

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
      body: checkBody?.(parseBody(await readBody(context, maxBodyBytes), row)),
      param: req.param("id") ?? req.param("path") ?? "",
      name: req.param("name") ?? "",
      request,
      bytes: (most = maxBodyBytes) => readBody(context, most),
      caller,
    });
    const result = await row.handle(call);
    if (result instanceof Response) return result;
    if (result instanceof EventStream) return result.respond(context);
    if (result instanceof JsonList) return result.respond();
    return result instanceof JsonResponse ? Response.json(result.body, result.init) : Response.json(result);
  };
}
