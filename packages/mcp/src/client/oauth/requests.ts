import { type FetchLike, OAuthError } from "@modelcontextprotocol/client";
import { boundedFetch } from "../bounded-fetch.ts";
import { reasonOf } from "../reason.ts";

/** Less than others will wait for the lock on a login. */
const TIMEOUT_MS = 30_000;
/** A shorter one would be found in ordinary text. */
const SHORTEST_SECRET = 8;

/** For an authorization server. The graph's `headers` go only to the MCP server's own origin. */
export function oauthFetch(
  server: URL,
  headers: Record<string, string> = {},
  signal?: AbortSignal,
): FetchLike {
  const send = boundedFetch(fetch, () => {});
  return (url, init) => {
    const all = new Headers(new URL(url).origin === server.origin ? headers : {});
    for (const [name, value] of new Headers(init?.headers)) all.set(name, value);
    const signals = [AbortSignal.timeout(TIMEOUT_MS), ...(signal ? [signal] : [])];
    return send(url, { ...init, headers: all, signal: AbortSignal.any(signals) });
  };
}

/** Also as JSON, a form or a URL spells them. */
export function withoutSecrets(text: string, secrets: Iterable<string | undefined>): string {
  let rest = text;
  for (const secret of secrets) {
    if (secret === undefined || secret.length < SHORTEST_SECRET) continue;
    for (const spelling of new Set([secret, secret.replaceAll("/", "\\/"), encodeURIComponent(secret)]))
      rest = rest.replaceAll(spelling, "[hidden]");
  }
  return rest;
}

/** Why a request to an authorization server failed. A body that could not be read may hold new tokens, and is not quoted. */
export function oauthReason(error: unknown, secrets: (string | undefined)[]): string {
  if (error instanceof SyntaxError || Object(error).name === "ZodError")
    return "its answer is not valid OAuth";
  const hide = (text: string): string => withoutSecrets(text, secrets);
  if (!(error instanceof OAuthError)) return reasonOf(error, hide);
  const said = reasonOf(error, hide).replace(/:? ?Invalid OAuth error response.*/s, "");
  return said && said !== error.code ? `${hide(error.code)} (${said})` : hide(error.code);
}
