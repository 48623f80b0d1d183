import { once } from "node:events";
import { GraphError } from "@graph/runtime";
import { auth, computeScopeUnion, OAuthError } from "@modelcontextprotocol/client";
import { addressOf } from "../http-transport.ts";
import type { McpOptions, ServerEntry } from "../options.ts";
import { hasOwnKey } from "./bearer.ts";
import { type Callback, openCallback } from "./callback.ts";
import { challengeOf } from "./challenge.ts";
import { Flow, newState } from "./flow.ts";
import { type Login, LoginFile } from "./login-file.ts";
import { oauthFetch, oauthReason } from "./requests.ts";

export interface LoginOptions extends Pick<McpOptions, "logins"> {
  /** Scopes to ask for besides, with spaces between them. */
  scope?: string;
  signal: AbortSignal;
  /** Gets the address that the person must open. `offer` takes the one that their browser ends at, and says if it fits. */
  onAddress(address: string, offer: (address: string) => boolean): void;
}

const PATIENCE_MINUTES = 10;

const isSafe = ({ protocol, hostname }: URL): boolean =>
  protocol === "https:" ||
  (protocol === "http:" && /^((.+\.)?localhost|127(\.\d+){3}|\[::1\])$/.test(hostname));

/** Takes a person through a server's OAuth, and keeps the tokens for all runs. */
export async function logIn(
  entry: ServerEntry,
  options: LoginOptions,
): Promise<{ file: string; scope?: string }> {
  const state = newState();
  const secrets: (string | undefined)[] = [];
  let callback: Callback | undefined;
  let flow: Flow | undefined;
  try {
    const url = addressOf(entry.url ?? "");
    if (!isSafe(url)) throw new Error('its "url" must start with https://, or others could read the token');
    if (hasOwnKey(entry))
      throw new Error('it has "Authorization" in its "headers", so no login would be used');
    const file = new LoginFile(url, options.logins);
    // A folder that cannot be written is found out before the person is troubled.
    const earlier = await file.update(async (login) => login);
    const { client_id, client_secret, redirect_uri } = entry.oauth ?? {};
    callback = await openCallback(state, redirect_uri);
    flow = new Flow(
      callback.url,
      state,
      client_id ? { client_id, ...(client_secret && { client_secret }) } : undefined,
    );

    const challenge = await challengeOf(url, entry.headers, options.signal);
    const { signal, scope: more } = options;
    const scope = computeScopeUnion(entry.oauth?.scope ?? challenge?.scope, more && earlier?.scope, more);
    const fetchFn = oauthFetch(url, entry.headers, signal);
    const request = { serverUrl: url, resourceMetadataUrl: challenge?.resourceMetadataUrl, scope, fetchFn };
    await auth(flow, request).catch((error) => Promise.reject(explainStart(error, flow as Flow, !challenge)));
    // It is handed to whatever opens addresses on this machine.
    if (!flow.address || !isSafe(flow.address))
      throw new Error("its page for logins is not at an https:// address");
    options.onAddress(flow.address.href, callback.offer);

    const answer = await answerTo(callback, signal);
    const [authorizationCode, refusal] = [answer.get("code"), answer.get("error")];
    if (!authorizationCode)
      throw new OAuthError(refusal ?? "", answer.get("error_description") || refusal || "");
    secrets.push(authorizationCode);
    await auth(flow, { ...request, authorizationCode, iss: answer.get("iss") ?? undefined });
    const login = flow.login as Login;
    await file.update(async () => login);
    return { file: file.path, ...(login.scope && { scope: login.scope }) };
  } catch (error) {
    if (GraphError.is(error)) throw error;
    const reason = oauthReason(error, [...secrets, ...(flow?.secrets ?? [])]);
    throw new GraphError("login-failed", `Cannot log in to the server: ${reason}.`);
  } finally {
    await callback?.close();
  }
}

/** Forgets the tokens. False if there were none. */
export async function logOut(
  entry: ServerEntry,
  { logins }: Pick<McpOptions, "logins"> = {},
): Promise<boolean> {
  const file = new LoginFile(addressOf(entry.url ?? ""), logins);
  if (!(await file.read())) return false;
  await file.update(async () => undefined);
  return true;
}

/** Says what to do where no client could be registered. */
function explainStart(error: unknown, flow: Flow, isOpen: boolean): unknown {
  if (flow.clientInformation() || !/registration/i.test(String(error))) return error;
  const { authorizationServerMetadata, resourceMetadata } = flow.discoveryState() ?? {};
  if (!authorizationServerMetadata && !resourceMetadata)
    return new Error(
      `it does not offer OAuth. ${isOpen ? "It answers without a login" : 'Give it a key in "headers"'}`,
    );
  return new Error(
    `it did not register Graph as a client (${oauthReason(error, []).slice(0, 300)}). Register one with the service, and give its "client_id" and "redirect_uri" under "oauth"`,
  );
}

async function answerTo({ answer }: Callback, signal: AbortSignal): Promise<URLSearchParams> {
  signal.throwIfAborted();
  const late = AbortSignal.timeout(PATIENCE_MINUTES * 60_000);
  const params = await Promise.race([answer, once(signal, "abort"), once(late, "abort")]);
  if (params instanceof URLSearchParams) return params;
  signal.throwIfAborted();
  throw new Error(`nobody answered within ${PATIENCE_MINUTES} minutes`);
}
