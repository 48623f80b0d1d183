import type { Json } from "@graph/spec/json";
import type { Caller } from "./caller.ts";
import type { JsonList } from "./json-list.ts";
import type { Fields, ObjectOf, Schema } from "./schema.ts";
import type { EventStream } from "./sse.ts";

export interface Call<Body, Query> {
  body: Body;
  query: Query;
  /** The route's `{id}` or `{path}`, decoded. */
  param: string;
  /** Its `{name}`. */
  name: string;
  request: Request;
  /** Reads the body as it came, for a route that has no `body`. `most` takes the place of the server's limit. */
  bytes(most?: number): Promise<Uint8Array>;
  caller: Caller;
}

/** A JSON body with a status or headers of its own. */
export class JsonResponse<T> {
  readonly body: T;
  readonly init: ResponseInit;

  constructor(body: T, init: ResponseInit) {
    this.body = body;
    this.init = init;
  }
}

type Result<T> = T | JsonResponse<T> | JsonList | EventStream | Response;

/**
 * One row of the API. The router, the checks on requests, the OpenAPI document and the types of `handle` all come
 * from its schemas.
 */
export interface Route<Body = unknown, Query extends Fields = Fields, Gives = unknown> {
  method: "get" | "post" | "put" | "delete";
  /** `{id}` and `{name}` are one segment each, and `{path}` is the rest. */
  path: string;
  summary: string;
  /**
   * What a tenant may do here. Wherever `query` or `body` has a `namespace`, the handler gets the tenant's.
   * - `refused`: nothing.
   * - `own-run`: `{id}` is a run. The handler gets its stored id, and is not called for another's.
   * - `own-namespace`: the handler keeps to that `namespace`, or to `caller.namespace()`.
   * - `shared`: it reads and changes nothing of any namespace's on the caller's behalf.
   */
  tenants: "refused" | "own-run" | "own-namespace" | "shared";
  body?: Schema<Body>;
  /** Its body is a file of any type. */
  takesFile?: boolean;
  query?: Query;
  /** The headers that it reads, each with what it is for. */
  headers?: Record<string, string>;
  /** A JSON body, server-sent events, or either, or else a file. `also` is a status that it may have in place of 200. */
  gives: { json?: Schema<Gives>; events?: string; file?: string; also?: 201 | 202 | 204 | 206 };
  /** It needs no token. */
  isOpen?: boolean;
  /** The handler checks a signature, which no web page can forge, so the request may have any Host and Origin. */
  isSigned?: boolean;
  /** Only what `body` names is read, so a long number anywhere else does no harm. */
  ignoresOtherKeys?: boolean;
  /** The address belongs to an app, which may have parameters of its own. */
  ignoresOtherQuery?: boolean;
  /** Reads the body in place of `JSON.parse`. */
  parse?(text: string): Json;
  handle(call: Call<Body, ObjectOf<Query>>): NoInfer<Result<Gives> | Promise<Result<Gives>>>;
}

export function route<Body = never, Query extends Fields = Record<never, Schema>, Gives = never>(
  row: Route<Body, Query, Gives>,
): Route {
  return row as unknown as Route;
}
