import { GraphError, type Json, type Media } from "@graph/runtime";
import { mediaIn } from "@graph/spec/plan";
import {
  type ContentBlock,
  type McpServer,
  ResourceNotFoundError,
  ResourceTemplate,
} from "@modelcontextprotocol/server";

/** As base64 these take 8 MB, and the SDK's clients drop a connection over stdio at a message of 10. */
const MOST_INLINE_BYTES = 6 * 2 ** 20;
/** Clients pass `image` content on to models, which refuse any other type. */
const PICTURE = /^image\/(png|jpeg|gif|webp)$/;

type Read = (id: string) => Promise<File>;

const addressOf = (id: string): string => `graph://media/${id}`;

export const idInAddress = (uri: Json): string | undefined =>
  typeof uri === "string" ? /^graph:\/\/media\/(\w+)$/.exec(uri)?.[1] : undefined;

const base64Of = async (file: Blob): Promise<string> =>
  Buffer.from(await file.arrayBuffer()).toString("base64");

function unlessGone(error: unknown): undefined {
  if (!GraphError.is(error) || error.code !== "unknown-media") throw error;
}

function linkTo({ id, name, mediaType: mimeType, size }: Media): ContentBlock {
  return { type: "resource_link", uri: addressOf(id), name, mimeType, size };
}

/** A block for each file in a run's output: its bytes while there is room for them, and else a link. */
export async function contentOf(output: Json, read: Read): Promise<ContentBlock[]> {
  const blocks: ContentBlock[] = [];
  let room = MOST_INLINE_BYTES;
  for (const media of mediaIn(output)) {
    const file = media.size <= room ? await read(media.id).catch(unlessGone) : undefined;
    if (!file || file.size > room) {
      blocks.push(linkTo(media));
      continue;
    }
    room -= file.size;
    const [mimeType, data] = [file.type, await base64Of(file)];
    if (PICTURE.test(mimeType)) blocks.push({ type: "image", mimeType, data });
    else if (mimeType.startsWith("audio/")) blocks.push({ type: "audio", mimeType, data });
    else blocks.push({ type: "resource", resource: { uri: addressOf(media.id), mimeType, blob: data } });
  }
  return blocks;
}

/** Lets clients read what the links name. Nothing lists the files, so only whoever was given an id can read one. */
export function addMediaResource(server: McpServer, read: Read): void {
  const template = new ResourceTemplate(addressOf("{id}"), { list: undefined });
  const description = "A file that a graph has given.";
  try {
    server.registerResource("graph-media", template, { description }, async (uri, { id }) => {
      const file = await read(String(id)).catch(unlessGone);
      if (!file) throw new ResourceNotFoundError(uri.href);
      return { contents: [{ uri: uri.href, mimeType: file.type, blob: await base64Of(file) }] };
    });
  } catch {
    // An app's server may be connected already, or answer for resources by itself. It still gets the tools.
  }
}
