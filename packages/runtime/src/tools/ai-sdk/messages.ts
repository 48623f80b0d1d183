import type { Attachment, Message } from "../../extensions/provider.ts";

const fileOf = (file: Attachment): object => ({
  type: "file",
  mediaType: file.mediaType,
  data: "data" in file ? file.data : file.url,
  ...(file.name && { filename: file.name }),
});

/** A conversation as the AI SDK's `ModelMessage`s. */
export function modelMessages(messages: readonly Message[]): object[] {
  return messages.map((message) => {
    const { role, content } = message;
    const text = content === "" ? [] : [{ type: "text", text: content }];
    if (role === "tool") {
      const output = { type: message.isError ? "error-text" : "text", value: content };
      return {
        role,
        content: [{ type: "tool-result", toolCallId: message.callId, toolName: message.name, output }],
      };
    }
    const parts =
      role === "user"
        ? message.attachments?.map(fileOf)
        : message.toolCalls?.map(({ id, name, args }) => ({
            type: "tool-call",
            toolCallId: id,
            toolName: name,
            input: args,
          }));
    return { role, content: parts ? [...text, ...parts] : content };
  });
}
