import { GraphError } from "@graph/spec/errors";
import type { Context } from "hono";
import { bodyLimit } from "hono/body-limit";

const MOST_DISCARDED_BYTES = 32 * 1024 * 1024;

export function statedLength({ headers }: Request): number | undefined {
  const stated = headers.get("content-length") ?? "";
  return /^\d+$/.test(stated) && !headers.has("transfer-encoding") ? Number(stated) : undefined;
}

/** One that says it is too large is refused unread. */
export async function readBody(context: Context, maxSize: number): Promise<Uint8Array> {
  const limit = bodyLimit({
    maxSize,
    onError() {
      throw new GraphError("body-too-large", `A body may have at most ${maxSize} bytes.`);
    },
  });
  const { url, method, headers, body } = context.req.raw;
  // Without a stated length `bodyLimit` copies the request, which fails for the stand-in of Hono's Node adapter.
  const chunks = headers.has("content-length") ? undefined : body?.values({ preventCancel: true });
  if (chunks) context.req.raw = new Request(url, { method, headers, body: chunks, duplex: "half" });
  try {
    await limit(context, async () => {});
    return new Uint8Array(await context.req.raw.arrayBuffer());
  } catch (error) {
    if (body) discard(chunks ?? body).catch(() => {});
    throw GraphError.is(error) ? error : new GraphError("invalid-request", "The body was cut off.");
  }
}

/** A client that is cut off while it sends may never see the refusal, and cannot use its connection again. */
async function discard(chunks: AsyncIterable<Uint8Array>): Promise<void> {
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > MOST_DISCARDED_BYTES) return;
  }
}
