import { messageOf } from "@graph/spec/errors";
import { type Client, ProtocolError, type RequestOptions, SdkHttpError } from "@modelcontextprotocol/client";

/** Without what differs between two requests that are refused for one reason: their methods, and words that are ids. */
const gistOf = (error: unknown): string =>
  messageOf(error).replace(/[\w/-]+/g, (word) => (/\d|^(ping|tools\/\w+)$/.test(word) ? "" : word));

/** The protocol says 404. Many servers say 400, and some name the session in another error. */
function mayBeLoss(error: unknown): boolean {
  if (error instanceof SdkHttpError && [400, 404].includes(error.status)) return true;
  const isAnswer = error instanceof ProtocolError || (error instanceof SdkHttpError && error.status === 401);
  return isAnswer && /session/i.test(messageOf(error));
}

const isNotFound = (error: unknown): boolean => error instanceof SdkHttpError && error.status === 404;

/**
 * Whether a request failed because the server has forgotten our session. With `refused`, it did not act on the
 * request. With `unsure`, the session is gone, but it may have ended during the request.
 */
export async function lostSession(
  client: Client,
  error: unknown,
  options: RequestOptions,
): Promise<"refused" | "unsure" | undefined> {
  if (client.transport?.sessionId === undefined || !mayBeLoss(error)) return undefined;
  // A tool may say the same after it has run. A ping tells them apart.
  const second: unknown = await client.ping(options).catch((thrown) => thrown);
  if (!mayBeLoss(second)) return undefined;
  return (isNotFound(error) && isNotFound(second)) || gistOf(second) === gistOf(error) ? "refused" : "unsure";
}
