import { GraphError, type ToolPluginContext } from "@graph/runtime";
import { extractWWWAuthenticateParams, OAuthError, refreshAuthorization } from "@modelcontextprotocol/client";
import type { ServerEntry } from "../options.ts";
import { type Login, LoginFile, loginOf } from "./login-file.ts";
import { missingLogin } from "./missing-login.ts";
import { oauthFetch, oauthReason, withoutSecrets } from "./requests.ts";

/** After these, no later refresh will work either. */
const FINAL = new Set(["invalid_grant", "invalid_client", "unauthorized_client", "invalid_token"]);

/** By file and stale token, so that the runs of one process wait for one refresh. */
const renewals = new Map<string, Promise<Login | undefined>>();

export const hasOwnKey = ({ headers = {} }: ServerEntry): boolean =>
  Object.keys(headers).some((name) => name.toLowerCase() === "authorization");

/** Some servers answer 401 for a session that they have forgotten. No token would help, and a new session does. */
async function isAboutSession(response: Response, init: RequestInit | undefined): Promise<boolean> {
  const { status, headers } = response;
  if (status !== 401 || headers.has("www-authenticate")) return false;
  if (!new Headers(init?.headers).has("mcp-session-id")) return false;
  // Only its start, since nothing has limited the body yet.
  const reader = response.clone().body?.getReader();
  const start = new TextDecoder().decode((await reader?.read())?.value);
  void reader?.cancel().catch(() => {});
  return /session (id )?not found|(unknown|invalid|no valid) session/i.test(start);
}

/**
 * Sends a run's requests with the token of the user's login. The SDK's own provider cannot tell which token was
 * refused, and would spend a refresh token that another process has just replaced.
 */
export class Bearer {
  readonly #url: URL;
  readonly #entry: ServerEntry;
  readonly #context: ToolPluginContext;
  readonly #file: LoginFile;
  readonly #send: typeof fetch;
  readonly #sent = new Set<string>();
  #renewal: Promise<unknown> | undefined;

  constructor(
    url: URL,
    entry: ServerEntry,
    context: ToolPluginContext,
    folder: string | undefined,
    send: typeof fetch,
  ) {
    this.#url = url;
    this.#entry = entry;
    this.#context = context;
    this.#file = new LoginFile(url, folder);
    this.#send = send;
  }

  /** A server may quote a token, in an error or in a result. */
  readonly hide = (text: string): string => withoutSecrets(text, this.#sent);

  readonly fetch: typeof fetch = async (input, init) => {
    // Nobody waits long for a farewell, and a refresh that is cut short loses the login.
    const mayRenew = init?.method !== "DELETE" && !this.#context.signal.aborted;
    let login = await this.#file.read();
    let failure: unknown;
    const stale = login;
    const isDue = mayRenew && stale?.refreshToken && Date.now() > (stale.renewAt ?? Number.POSITIVE_INFINITY);
    if (isDue) {
      // The token may still be good.
      login = await this.#renew(stale).catch((error) => {
        failure = error;
        return stale;
      });
    }
    let response = await this.#sendAs(login, input, init);
    if (await isAboutSession(response, init)) return response;
    // Twice, since the token that another process has got meanwhile may be stale too.
    for (let tries = 0; response.status === 401 && login && mayRenew && tries < 2; tries++) {
      await response.body?.cancel();
      if (failure) throw failure;
      const refused: Login = login;
      login = await this.#renew(refused);
      if (!login || login.accessToken === refused.accessToken) break;
      response = await this.#sendAs(login, input, init);
    }
    return this.#admit(response, stale !== undefined);
  };

  /** Waits until new tokens are safe on the disk. */
  async settle(): Promise<void> {
    await this.#renewal?.catch(() => {});
  }

  #sendAs(login: Login | undefined, ...[input, init]: Parameters<typeof fetch>): Promise<Response> {
    const headers = new Headers(init?.headers);
    if (login) {
      this.#sent.add(login.accessToken);
      // An error about a header would quote it.
      if (/^[ -~]+$/.test(login.accessToken)) headers.set("authorization", `Bearer ${login.accessToken}`);
    }
    return this.#send(input, { ...init, headers });
  }

  /** Throws if only a login would help. */
  async #admit(response: Response, hadLogin: boolean): Promise<Response> {
    if (response.status !== 401 && response.status !== 403) return response;
    const { error, scope, resourceMetadataUrl } = extractWWWAuthenticateParams(response);
    const { oauth, headers = {} } = this.#entry;
    const isOAuth = hadLogin || oauth !== undefined || resourceMetadataUrl !== undefined;
    const lacksScope = response.status === 403 && error === "insufficient_scope";
    const lacksLogin = response.status === 401 && (isOAuth || Object.keys(headers).length === 0);
    if (!lacksScope && !lacksLogin) return response;
    await response.body?.cancel();
    const lack = lacksScope ? "scope" : hadLogin ? "renewal" : isOAuth ? "login" : "loginOrKey";
    throw missingLogin(lack, this.#entry, this.#context, scope && this.hide(scope));
  }

  #renew(stale: Login): Promise<Login | undefined> {
    const key = `${this.#file.path} ${stale.accessToken}`;
    const renewal =
      renewals.get(key) ??
      this.#file
        .update(async (login) => {
          const isSame = login?.accessToken === stale.accessToken && login.renewAt === stale.renewAt;
          return isSame ? this.#refresh(login) : login;
        })
        .finally(() => renewals.delete(key));
    renewals.set(key, renewal);
    this.#renewal = renewal;
    return renewal;
  }

  /** It goes on though the run is cancelled: the old refresh token may be spent already. */
  async #refresh(login: Login): Promise<Login | undefined> {
    const { grantor, refreshToken, accessToken, scope } = login;
    if (refreshToken === undefined) return login;
    const { client_id, client_secret } = this.#entry.oauth ?? {};
    // The graph's secret may have been replaced since the login.
    const isOwn = client_id === grantor.client.client_id && client_secret !== undefined;
    const clientInformation = { ...grantor.client, ...(isOwn && { client_secret }) };
    try {
      const tokens = await refreshAuthorization(grantor.address, {
        metadata: grantor.metadata,
        clientInformation,
        refreshToken,
        resource: grantor.resource,
        fetchFn: oauthFetch(this.#url, this.#entry.headers),
      });
      return loginOf(grantor, tokens, scope);
    } catch (error) {
      // A wrong secret in one graph must not end the login for all.
      const isFinal = error instanceof OAuthError && FINAL.has(error.code);
      if (isFinal && clientInformation.client_secret === grantor.client.client_secret)
        return { ...login, refreshToken: undefined };
      const reason = oauthReason(error, [refreshToken, accessToken, clientInformation.client_secret]);
      throw new GraphError(
        "tool-failed",
        `The login to the MCP server "${this.#context.alias}" could not be renewed at ${new URL(grantor.address).origin}: ${reason}. It is kept for the next try.`,
      );
    }
  }
}
