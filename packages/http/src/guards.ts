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

/** As a URL spells it: in lower case, with no port, and an IPv6 address in brackets. */
export function hostnameOf(host: string): string {
  const address = /^[\da-f.]*(:[\da-f.]*){2,}$/i.test(host) ? `[${host}]` : host;
  const url = parse(address.includes("://") ? address : `http://${address}`);
  if (url) return url.hostname;
  throw new GraphError("invalid-call", `"${host}" is not a host's name or address.`);
}

/**
 * Without it, any web page that the user visits could run their graphs. `allowedHosts` are the names besides loopback's.
 * With `ownPort`, a page that another program serves on the same machine is foreign too.
 */
export function hostGuard(allowedHosts: readonly string[] = [], { ownPort = false } = {}): Guard {
  const names = new Set([...LOOPBACK, ...allowedHosts.map(hostnameOf)]);
  const refuse = (header: string, value: string): Refusal => ({
    status: 403,
    message: `The ${header} "${value}" is not among this server's allowed hosts.`,
  });
  return ({ headers, url }) => {
    const given = headers.get("host") ?? new URL(url).host;
    const host = parse(`http://${given}`);
    if (!host || !names.has(host.hostname)) return refuse("Host", given);
    const origin = headers.get("origin");
    if (!origin) return undefined;
    const page = parse(origin);
    if (!page || !names.has(page.hostname)) return refuse("Origin", origin);
    // A proxy on the usual port may put the server's own address in Host.
    const isProxied = page.port === "" && !LOOPBACK.includes(page.hostname);
    return ownPort && page.port !== host.port && !isProxied ? refuse("Origin", origin) : undefined;
  };
}

export const isToken = (given: unknown): boolean => typeof given === "string" && /^[!-~]+$/.test(given);

/**
 * `keptIn` tells a caller which file has the token. Hono's `bearerAuth` cannot stand in for this: it answers 400 to
 * a token with a character such as `!` or `$`, and a token may have any.
 */
export function tokenGuard(token: string | false | undefined, keptIn?: string): Guard {
  if (token === undefined || token === false) return () => undefined;
  if (!isToken(token))
    throw new GraphError("invalid-call", "A token must be one or more ASCII characters, with no spaces.");
  const expected = digest(token);
  return ({ headers }) => {
    const [, given = ""] = /^Bearer +(\S+)$/i.exec(headers.get("authorization") ?? "") ?? [];
    if (timingSafeEqual(digest(given), expected)) return undefined;
    const place = keptIn ? ` It is in ${keptIn}, in the server's folder.` : "";
    const message = `Send the token as "Authorization: Bearer <token>".${place}`;
    return { status: 401, message, headers: { "WWW-Authenticate": "Bearer" } };
  };
}
