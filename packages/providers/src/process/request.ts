import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Attachment, Message, ModelRequest } from "@graph/runtime";
import { toText } from "@graph/spec/json";
import { audioFormat, isImage } from "../common/attachments.ts";
import { systemWithSchema } from "../common/content.ts";

/** The protocol takes media as paths, so attachments are written out for as long as the request lasts. */
export class MediaFiles {
  #folder: string | undefined;
  #count = 0;

  async part(attachment: Attachment): Promise<object> {
    this.#folder ??= await mkdtemp(join(tmpdir(), "graph-media-"));
    const extension = audioFormat(attachment) ?? /\/(\w+)/.exec(attachment.mediaType)?.[1];
    const path = join(this.#folder, `${++this.#count}.${extension}`);
    await writeFile(path, "data" in attachment ? attachment.data : "", "base64");
    return { type: isImage(attachment) ? "image" : "audio", file_path: path };
  }

  async remove(): Promise<void> {
    if (this.#folder) await rm(this.#folder, { recursive: true, force: true });
  }
}

export async function chatRequest(request: ModelRequest, media: MediaFiles): Promise<object> {
  const { tools, disabledTools = [], output } = request;
  const declared = [...tools, ...disabledTools];
  const system = systemWithSchema(request);
  const messages: object[] = system ? [{ role: "system", content: [{ type: "text", text: system }] }] : [];
  for (const message of request.messages) messages.push(await messageOf(message, media));
  return {
    type: "chat",
    request_id: 0,
    messages,
    tools:
      declared.length > 0
        ? declared.map(({ name, description, input }) => ({ name, description, parameters: input }))
        : null,
    tool_choice: declared.length > 0 && tools.length === 0 ? "none" : null,
    // A model that is held to a schema has no way to call a tool.
    constraint: output && tools.length === 0 ? { schema: output, regex: null, grammar: null } : null,
    enable_thinking: Boolean(request.thinking),
    model: request.model,
    max_tokens: request.maxTokens,
    temperature: request.temperature ?? null,
    top_p: null,
  };
}

async function messageOf(message: Message, media: MediaFiles): Promise<object> {
  const { role } = message;
  const content: object[] = message.content ? [{ type: "text", text: message.content }] : [];
  if (role === "assistant") {
    const calls = message.toolCalls?.map(({ id, name, args }) => ({ id, name, arguments: toText(args) }));
    return { role, content, ...(calls?.length && { tool_calls: calls }) };
  }
  if (role === "user" && message.isSystem) return { role: "system", content };
  for (const attachment of message.attachments ?? []) content.push(await media.part(attachment));
  return { role, content, ...(role === "tool" && { tool_call_id: message.callId }) };
}
