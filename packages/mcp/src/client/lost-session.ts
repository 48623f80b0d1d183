import { type Client, type RequestOptions, SdkHttpError } from "@modelcontextprotocol/client";

/** Without what differs between two requests that are refused for one reason, such as their ids. */
const gistOf = ({ message }: SdkHttpError): string => message.replace(/[\da-f-]*\d[\da-f-]*/gi, "");

/**
 * Whether a request failed because the server has forgotten our session. With `refused`, it did not act on the
 * request. With `unsure`, the session is gone, but it may have ended during the request.
 */
export async function lostSession(
  client: Client,
  error: unknown,
  options: RequestOptions,
): Promise<"refused" | "unsure" | undefined> {
  if (!(error instanceof SdkHttpError) || client.transport?.sessionId === undefined) return undefined;
  // The protocol gives this status no other meaning.
  if (error.status === 404) return "refused";
  if (error.status !== 400) return undefined;
  // Many servers say the same with 400, which is also what a tool may say after it has run. A ping tells them apart.
  const second: unknown = await client.ping(options).catch((thrown) => thrown);
  if (!(second instanceof SdkHttpError) || ![400, 404].includes(second.status)) return undefined;
  return gistOf(second) === gistOf(error) ? "refused" : "unsure";
}
