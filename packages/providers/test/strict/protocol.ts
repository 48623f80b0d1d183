import type { IncomingHttpHeaders } from "node:http";

/** A request body. The fixtures exist to check its shape, so they assume none. */
// biome-ignore lint/suspicious/noExplicitAny: see above
export type Wire = any;

/** What the model says, in no vendor's terms, and how its delivery goes wrong. */
export interface Reply {
  text?: string;
  reasoning?: string;
  /** `args` given as a string is sent as it is. Ids are made up if left out. */
  toolCalls?: { id?: string; name: string; args: object | string }[];
  /** The vendor's own word for why the reply ended, if it is not the usual one. */
  stop?: string;
  /** `input` includes `cached`. The default is 10 in and 5 out. */
  usage?: { input: number; cached?: number; output: number };
  /** Stream events to send in place of those that the fields above would give. */
  events?: Wire[];
  /** Before the terminal event: end the response cleanly, destroy the socket, or say no more. Or send no response at all. */
  cut?: "request" | "end" | "socket" | "hang";
  /** Embeddings come in the order of their texts, for a client that ignores `index`. */
  inOrder?: boolean;
  /** Answer with this, and no stream. */
  http?: { status: number; body?: unknown; headers?: Record<string, string> };
}

/** What a server keeps between requests. */
export interface Books {
  /** The prefixes in its prompt cache. */
  cached: Set<string>;
  /** In dollars, for the models whose prices it knows. */
  bill: number;
}

export interface Protocol {
  /** Throws a Refusal for what the vendor answers with 400. */
  events(reply: Reply, body: Wire, books?: Books): Wire[];
  check(body: Wire, request: { path: string; headers: IncomingHttpHeaders }): void;
  /** The response to a refused request, if it is not a 400 in OpenAI's form. */
  refusal?(message: string): Reply["http"];
  /** The first event that tells a client the reply is whole. */
  isTerminal(event: Wire): boolean;
  /** Whether each event has an `event:` line. A stream without them ends in `[DONE]`. */
  namesEvents: boolean;
}

class Refusal extends Error {}

export function must(condition: unknown, message: string): asserts condition {
  if (!condition) throw new Refusal(message);
}

export function onlyKeys(object: object, allowed: string): void {
  const known = allowed.split(" ");
  for (const key of Object.keys(object)) must(known.includes(key), `Unknown parameter: ${key}`);
}

export function checkTool(name: string, schema: Wire): void {
  must(/^[\w-]{1,64}$/.test(name), `Invalid tool name: ${name}`);
  must(schema?.type === "object" && schema.properties, `The schema of ${name} must be an object's`);
  must(!schema.anyOf && !schema.oneOf && !schema.allOf, `The schema of ${name} has a union at its root`);
}

/** Both vendors' JSON parsers refuse half of a surrogate pair. */
export function checkCharacters(body: Wire): void {
  JSON.stringify(body, (_, value) => {
    must(
      typeof value !== "string" || !/\p{Surrogate}/u.test(value),
      "Not valid JSON: no low surrogate in string",
    );
    return value;
  });
}

/** Follows a history, and refuses a call without its result or a result without its call. */
export class Pairing {
  readonly #seen = new Set<string>();
  readonly #waiting = new Set<string>();

  call(id: string): void {
    must(id && !this.#seen.has(id), `A tool call's id is missing or repeated: ${id}`);
    this.#seen.add(id);
    this.#waiting.add(id);
  }

  result(id: string): void {
    must(this.#waiting.delete(id), `No tool call found for the result ${id}`);
  }

  settled(): void {
    must(this.#waiting.size === 0, `No result found for the tool call ${[...this.#waiting]}`);
  }
}

/** A text in two fragments, so that a client has something to join. */
export function halves(text = ""): string[] {
  const middle = Math.ceil(text.length / 2);
  return [text.slice(0, middle), text.slice(middle)].filter(Boolean);
}

let lastId = 0;

export function newId(prefix: string): string {
  return `${prefix}_${++lastId}`;
}

export function callsOf({ toolCalls = [] }: Reply): { id: string; name: string; text: string }[] {
  return toolCalls.map(({ id = newId("call"), name, args }) => ({
    id,
    name,
    text: typeof args === "string" ? args : JSON.stringify(args),
  }));
}

export function usageOf({ usage }: Reply): Required<NonNullable<Reply["usage"]>> {
  return { input: 10, cached: 0, output: 5, ...usage };
}

/** Visits a schema and all below it, refusing what neither vendor's strict mode takes. */
export function checkStrict(schema: Wire, check: (schema: Wire) => void): void {
  must(schema?.type || schema?.anyOf || schema?.$ref, "A strict schema must have a type");
  for (const keyword of ["oneOf", "not", "if", "patternProperties", "prefixItems", "uniqueItems"]) {
    must(!(keyword in schema), `${keyword} is not permitted in a strict schema`);
  }
  const types = [schema.type].flat();
  if (types.includes("object")) must(schema.additionalProperties === false, "A strict object must be closed");
  if (types.includes("array")) checkStrict(schema.items, check);
  check(schema);
  const below = [...Object.values(schema.properties ?? {}), ...(schema.anyOf ?? [])];
  for (const child of below) checkStrict(child, check);
}
