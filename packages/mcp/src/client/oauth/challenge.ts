import { Client, extractWWWAuthenticateParams } from "@modelcontextprotocol/client";
import { IDENTITY } from "../../identity.ts";
import { disconnect } from "../connection.ts";
import { HttpTransport } from "../http-transport.ts";
import { listTools } from "../listing.ts";

export type Challenge = ReturnType<typeof extractWWWAuthenticateParams>;

const TIMEOUT_MS = 30_000;

/** What a server says when it turns away a client that has no token. Undefined if it lists its tools. */
export async function challengeOf(
  url: URL,
  headers: Record<string, string> | undefined,
  signal: AbortSignal,
): Promise<Challenge | undefined> {
  let challenge: Challenge | undefined;
  const watching: typeof fetch = async (input, init) => {
    const response = await fetch(input, init);
    if (init?.method === "POST" && [401, 403].includes(response.status))
      challenge = extractWWWAuthenticateParams(response);
    return response;
  };
  const transport = new HttpTransport({ url, headers, timeoutMs: TIMEOUT_MS, fetch: watching, hide: String });
  const client = new Client(IDENTITY, { versionNegotiation: { mode: "auto" }, logger: {} });
  const options = { signal, timeout: TIMEOUT_MS };
  try {
    await client.connect(transport, options);
    await listTools(client, options);
    return undefined;
  } catch (error) {
    if (challenge) return challenge;
    throw error;
  } finally {
    await disconnect({ client, transport });
  }
}
