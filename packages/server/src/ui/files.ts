import type { InlineFiles } from "../media/inline.ts";
import type { Chunk, UiMessage } from "./protocol.ts";

// A reply names each of its files in a `data-media` part. The bytes are added as it leaves, where there is room.

type FilePart = Extract<Chunk, { type: "file" }>;

async function fileAfter(part: Chunk | UiMessage["parts"][number], files: InlineFiles): Promise<FilePart[]> {
  if (part.type !== "data-media") return [];
  const url = await files.urlOf(part.data);
  return url === undefined ? [] : [{ type: "file", mediaType: part.data.mediaType, url }];
}

export async function* chunksWithFiles(chunks: readonly Chunk[], files: InlineFiles): AsyncGenerator<Chunk> {
  for (const chunk of chunks) yield* [chunk, ...(await fileAfter(chunk, files))];
}

/** The latest messages get the room. A user's message has a file as its page sent it. */
export async function messagesWithFiles(
  messages: readonly UiMessage[],
  files: InlineFiles,
): Promise<UiMessage[]> {
  const filled: UiMessage[] = [];
  for (const message of messages.toReversed()) {
    const parts: UiMessage["parts"] = [];
    for (const part of message.parts) {
      const [file] = await fileAfter(part, files);
      if (file && part.type === "data-media" && message.role === "user")
        parts.push({ ...file, filename: part.data.name });
      else parts.push(part, ...(file ? [file] : []));
    }
    filled.push({ ...message, parts });
  }
  return filled.reverse();
}
