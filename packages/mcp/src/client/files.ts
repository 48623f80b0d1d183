import type { Json, Media, ToolCallContext } from "@graph/runtime";
import { isObject } from "@graph/spec/json";
import { mediaIn } from "@graph/spec/plan";
import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/client";
import { nameInAddress } from "../file-name.ts";

function fileOf(block: ContentBlock): File | undefined {
  const from = (data: string, name: string, type?: string): File =>
    new File([Buffer.from(data, "base64")], name, { type });
  if (block.type === "image" || block.type === "audio") return from(block.data, "", block.mimeType);
  if (block.type !== "resource" || !("blob" in block.resource)) return undefined;
  const { blob, uri, mimeType } = block.resource;
  return from(blob, nameInAddress(uri), mimeType);
}

/** Stores the files of a result, and gives its `value` with them. One that only a model reads has no use for them. */
export async function withStoredFiles(
  value: Json,
  { content = [], structuredContent }: CallToolResult,
  store: ToolCallContext["media"],
  isForModel: boolean,
): Promise<Json> {
  // A served graph sends the bytes of its media beside them. An id comes from the bytes, so it then holds here too.
  const isNamed = mediaIn(structuredContent).length > 0;
  const isListed = structuredContent === undefined && isObject(value) && !isForModel;
  const media: Media[] = [];
  for (const block of isNamed || isListed ? content : []) {
    const file = fileOf(block);
    if (file) media.push(await store.put(file));
  }
  return isListed ? { ...value, media } : value;
}
