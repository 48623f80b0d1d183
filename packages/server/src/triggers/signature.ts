import { GraphError } from "@graph/spec/errors";
import { decodeText } from "@graph/spec/internal/text";

export interface Delivery {
  id: string;
  isFromGitHub: boolean;
}

const refused = (message: string): GraphError => new GraphError("unauthorized", message);
const MISMATCH = "The signature does not match the body and this webhook's secret.";

/** Throws unless the body is signed with the secret, as Standard Webhooks or GitHub sign. */
export async function verify(secret: string, headers: Headers, bytes: Uint8Array): Promise<Delivery> {
  const signature = headers.get("x-hub-signature-256");
  if (signature) return { id: await verifyGitHub(secret, signature, headers, bytes), isFromGitHub: true };
  if (headers.has("webhook-signature"))
    return { id: await verifyStandard(secret, headers, bytes), isFromGitHub: false };
  throw refused(
    "Sign the request with webhook-id, webhook-timestamp and webhook-signature, or with X-Hub-Signature-256.",
  );
}

async function verifyStandard(secret: string, headers: Headers, bytes: Uint8Array): Promise<string> {
  const { Webhook } = await import("standardwebhooks");
  const id = headers.get("webhook-id") ?? "";
  try {
    new Webhook(secret).verify(bytes, Object.fromEntries(headers), { jsonParse: false });
    return id;
  } catch (error) {
    const { message } = error as Error;
    if (/headers/i.test(message)) throw refused("Send webhook-id, and webhook-timestamp in seconds.");
    if (/timestamp/.test(message))
      throw refused("webhook-timestamp is over five minutes from this server's time.");
    // Also for a secret that is not base64, of which a stranger should learn nothing.
    throw refused(`${MISMATCH} The secret must be base64, with or without whsec_ before it.`);
  }
}

async function verifyGitHub(
  secret: string,
  signature: string,
  headers: Headers,
  bytes: Uint8Array,
): Promise<string> {
  const { verify: matches } = await import("@octokit/webhooks-methods");
  let text = "";
  try {
    // The library takes text. Only strict decoding that keeps a byte order mark gives it the very bytes that came.
    text = decodeText(bytes, "The body", { keepMark: true });
  } catch {}
  if (text === "") throw refused("X-Hub-Signature-256 needs a body of UTF-8 text.");
  if (!(await matches(secret, text, signature))) throw refused(MISMATCH);
  const id = headers.get("x-github-delivery");
  if (!id) throw new GraphError("invalid-request", "Send the delivery's id in X-GitHub-Delivery.");
  return id;
}
