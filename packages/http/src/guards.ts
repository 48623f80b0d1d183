import { createHash, timingSafeEqual } from "node:crypto";
import { GraphError } from "@graph/spec/errors";

export interface Refusal {
  status: 401 | 403;
  message: string;
  headers?: Record<string, string>;
}

type Guard = (request: Request) => Refusal | undefined;

const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
const parse = (url: string): URL | undefined => (URL.canParse(url) ? new URL(url) : undefined);

function addressOf(host: string): URL {
  const address = /^[\da-f.]*(:[\da-f.]*){2,}$/i.test(host) ? `[${host}]` : host;
  const url = parse(address.includes("://") ? address : `http://${address}`);
  if (url) return url;
  throw new GraphError("invalid-call", `"${host}" is not a host's name or address.`);
}

/** As a URL spells it: in lower case, with no port, and an IPv6 address in brackets. */
export const hostnameOf = (host: string): string => addressOf(host).hostname;

/** No server here grants CORS, so a page of another origin can neither read a GET nor send these headers. */
const isUselessAcrossOrigins = ({ method, headers }: Request): boolean =>
  method === "GET" || headers.has("authorization") || headers.get("content-type") === "application/json";

/** Whether a page with an allowed name, on another port than Host's, is this server's own behind a proxy. */
function isProxied(request: Request, page: URL, host: URL, allowed: readonly URL[]): boolean {
  // Only the browser can set this. It does so over TLS and on loopback.
  const site = request.headers.get("sec-fetch-site");
  if (site === "same-origin") return true;
  const ports = allowed.flatMap(({ hostname, port }) => (hostname === page.hostname && port) || []);
  if (ports.includes(page.port)) return true;
  if (LOOPBACK.includes(page.hostname)) return false;
  if (page.port === "") return true;
  const isRewritten = host.hostname !== page.hostname || host.port === "";
  return isRewritten && site === null && ports.length === 0 && isUselessAcrossOrigins(request);
}

/**
 * Without it, any web page that the user visits could run their graphs. `allowedHosts` are the names besides loopback's.
 * With `ownPort`, a page that another program serves on the same machine is foreign too.
 */
export function hostGuard(allowedHosts: readonly string[] = [], { ownPort = false } = {}): Guard {
  const allowed = allowedHosts.map(addressOf);
  const names = new Set([...LOOPBACK, ...allowed.map(({ hostname }) => hostname)]);
  const refuse = (header: string, value: string, url: URL | undefined): Refusal => {
    const advice = url ? ` If it is a proxy of yours, start the server with --allow-host ${url.host}.` : "";
    return {
      status: 403,
      message: `The ${header} "${value}" is not among this server's allowed hosts.${advice}`,
    };
  };
  return (request) => {
    const given = request.headers.get("host") ?? new URL(request.url).host;
    const host = parse(`http://${given}`);
    if (!host || !names.has(host.hostname)) return refuse("Host", given, host);
    const origin = request.headers.get("origin");
    if (!origin) return undefined;
    const page = parse(origin);
    if (!page || !names.has(page.hostname)) return refuse("Origin", origin, page);
    const isOwn = !ownPort || page.port === host.port || isProxied(request, page, host, allowed);
    return isOwn ? undefined : refuse("Origin", origin, page);
  };
}

export const isToken = (given: unknown): boolean => typeof given === "string" && /^[!-~]+$/.test(given);

/** What each token of `graph tokens create` begins with. */
export const TENANT_PREFIX = "graph_tenant_";

const bearerOf = ({ headers }: Request): string =>
  /^Bearer +(\S+)$/i.exec(headers.get("authorization") ?? "")?.[1] ?? "";

/** A request that has one is never the operator's, however its header is spelt. */
export function tenantTokenIn({ headers }: Request): string | undefined {
  return new RegExp(`${TENANT_PREFIX}\\S*`).exec(headers.get("authorization") ?? "")?.[0];
}

const NOT_FOR_TENANTS: Refusal = {
  status: 401,
  message: "This listener cannot keep a tenant to its namespace, so it takes no tenant's token.",
  headers: { "WWW-Authenticate": "Bearer" },
};

/**
 * `keptIn` tells a caller which file has the token. Hono's `bearerAuth` cannot stand in for this: it answers 400 to
 * a token with a character such as `!` or `$`, and a token may have any.
 */
export function tokenGuard(token: string | false | undefined, keptIn?: string): Guard {
  if (token === undefined || token === false)
    return (request) => (tenantTokenIn(request) === undefined ? undefined : NOT_FOR_TENANTS);
  if (!isToken(token))
    throw new GraphError("invalid-call", "A token must be one or more ASCII characters, with no spaces.");
  if (token.includes(TENANT_PREFIX))
    throw new GraphError(
      "invalid-call",
      "That is a tenant's token, and as the server's own it could do everything. Give another.",
    );
  const expected = digest(token);
  return (request) => {
    if (timingSafeEqual(digest(bearerOf(request)), expected)) return undefined;
    if (tenantTokenIn(request) !== undefined) return NOT_FOR_TENANTS;
    const place = keptIn ? ` It is in ${keptIn}, in the server's folder.` : "";
    const message = `Send the token as "Authorization: Bearer <token>".${place}`;
    return { status: 401, message, headers: { "WWW-Authenticate": "Bearer" } };
  };
}
