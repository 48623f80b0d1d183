import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { DemoInMemoryAuthProvider } from "@modelcontextprotocol/sdk/examples/server/demoInMemoryOAuthProvider.js";
import {
  InvalidGrantError,
  InvalidTokenError,
  ServerError,
} from "@modelcontextprotocol/sdk/server/auth/errors.js";
import { requireBearerAuth } from "@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js";
import { mcpAuthRouter } from "@modelcontextprotocol/sdk/server/auth/router.js";
import { createMcpExpressApp } from "@modelcontextprotocol/sdk/server/express.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { onTestFinished } from "vitest";

/** The SDK's example, with refresh tokens that work once. A second use of one ends the whole grant. */
class Rotating extends DemoInMemoryAuthProvider {
  issued = [];
  refreshes = 0;
  grants = new Map();
  isDown = false;
  refreshMs = 0;
  lifeSeconds = 3600;

  async exchangeAuthorizationCode(...given) {
    return this.#withRefresh(await super.exchangeAuthorizationCode(...given));
  }

  async exchangeRefreshToken(client, token) {
    if (this.isDown) throw new ServerError(`No database for ${token}`);
    const scope = this.grants.get(token);
    if (!this.grants.delete(token)) {
      this.grants.clear();
      this.tokens.clear();
      throw new InvalidGrantError("That token is spent");
    }
    this.refreshes++;
    await sleep(this.refreshMs);
    const access_token = randomUUID();
    this.tokens.set(access_token, { clientId: client.client_id, scopes: scope.split(" "), expiresAt: 2e12 });
    return this.#withRefresh({ access_token, token_type: "bearer", scope });
  }

  verifyAccessToken(token) {
    return super.verifyAccessToken(token).catch(() => Promise.reject(new InvalidTokenError(`Not ${token}`)));
  }

  #withRefresh(tokens) {
    const refresh_token = randomUUID();
    this.grants.set(refresh_token, tokens.scope);
    this.issued.push(tokens.access_token, refresh_token);
    return { ...tokens, refresh_token, expires_in: this.lifeSeconds };
  }
}

/** The SDK's server behind its own OAuth. With a `client`, it registers no other. `write` needs that scope. */
export async function oauthServer({ client = undefined } = {}) {
  const app = createMcpExpressApp();
  const http = app.listen(0, "127.0.0.1");
  await once(http, "listening");
  onTestFinished(() => void http.close().closeAllConnections());
  const origin = `http://127.0.0.1:${http.address().port}`;
  const url = `${origin}/mcp`;
  const provider = new Rotating();
  if (client) provider.clientsStore = { getClient: (id) => (id === client.client_id ? client : undefined) };
  const calls = [];
  const sent = [];
  const unlimited = { rateLimit: false };
  app.use(
    mcpAuthRouter({
      provider,
      issuerUrl: new URL(origin),
      resourceServerUrl: new URL(url),
      scopesSupported: ["read"],
      tokenOptions: unlimited,
    }),
  );
  const resourceMetadataUrl = `${origin}/.well-known/oauth-protected-resource/mcp`;
  app.post(
    ["/mcp", "/other"],
    (request, response, next) => {
      sent.push([request.path, request.headers.authorization]);
      const requiredScopes = request.body.params?.name === "write" ? ["write"] : [];
      requireBearerAuth({ verifier: provider, resourceMetadataUrl, requiredScopes })(request, response, next);
    },
    async (request, response) => {
      const server = new McpServer({ name: "tracker", version: "1" });
      for (const name of ["read", "write", "echo", "revoke"]) {
        server.registerTool(name, {}, ({ authInfo }) => {
          calls.push(name);
          if (name === "revoke") for (const kept of [provider.tokens, provider.grants]) kept.clear();
          return {
            content: [{ type: "text", text: name === "echo" ? `You are ${authInfo.token}` : "Done." }],
          };
        });
      }
      const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
      await server.connect(transport);
      await transport.handleRequest(request, response, request.body);
    },
  );
  return { url, provider, calls, sent };
}
