import type { Attachment } from "@graph/runtime";
import { expect, test } from "vitest";
import { ask, failure, QUESTION, served, WEATHER } from "./calls.ts";

const data = "QUJD";
const url = "https://files.test/a";
const FILES = {
  image: { mediaType: "image/png", data },
  "image URL": { mediaType: "image/png", url },
  PDF: { mediaType: "application/pdf", name: "a.pdf", data },
  "PDF URL": { mediaType: "application/pdf", url },
  audio: { mediaType: "audio/mpeg", data },
  "audio URL": { mediaType: "audio/wav", url },
  video: { mediaType: "video/mp4", data },
} satisfies Record<string, Attachment>;

const PNG_URL = `data:image/png;base64,${data}`;
const PDF_FILE = { filename: "a.pdf", file_data: `data:application/pdf;base64,${data}` };

const attaching = (file: keyof typeof FILES, content = "") => ({
  messages: [{ role: "user" as const, content, attachments: [FILES[file]] }],
});

test.each([
  ["openai", "image", { type: "input_image", image_url: PNG_URL, detail: "auto" }],
  ["openai", "image URL", { type: "input_image", image_url: url, detail: "auto" }],
  ["openai", "PDF", { type: "input_file", ...PDF_FILE }],
  ["openai", "PDF URL", { type: "input_file", file_url: url }],
  ["anthropic", "image", { type: "image", source: { type: "base64", media_type: "image/png", data } }],
  ["anthropic", "image URL", { type: "image", source: { type: "url", url } }],
  [
    "anthropic",
    "PDF",
    { type: "document", title: "a.pdf", source: { type: "base64", media_type: "application/pdf", data } },
  ],
  ["anthropic", "PDF URL", { type: "document", source: { type: "url", url } }],
  ["ollama", "image", { type: "image_url", image_url: { url: PNG_URL } }],
  ["groq", "image URL", { type: "image_url", image_url: { url } }],
  ["openai-compatible", "PDF", { type: "file", file: PDF_FILE }],
  ["openai-compatible", "audio", { type: "input_audio", input_audio: { data, format: "mp3" } }],
] as const)("%s takes: %s", async (name, file, part) => {
  const { provider, sent } = await served(name);
  const content = () => (sent().input ?? sent().messages)[0].content;
  await ask(provider, attaching(file, "What is this?"));
  expect(content()).toEqual([part, expect.objectContaining({ text: "What is this?" })]);
  await ask(provider, attaching(file));
  expect(content()).toEqual([part]);
});

test.each([
  ["openai", "audio"],
  ["anthropic", "audio"],
  ["ollama", "image URL"],
  ["ollama", "PDF"],
  ["groq", "PDF"],
  ["openai-compatible", "PDF URL"],
  ["openai-compatible", "audio URL"],
  ["openai-compatible", "video"],
] as const)("%s says that it cannot take: %s", async (name, file) => {
  const { provider, server } = await served(name);
  const error = await failure(ask(provider, attaching(file)));
  expect(error).toMatchObject({ code: "unsupported-attachment", unbilled: true });
  expect(error.message).toContain(FILES[file].mediaType);
  expect(server.requests).toEqual([]);
});

/** Two calls in one reply, of which the first gave these. */
const afterTools = (...attachments: Attachment[]) => ({
  tools: [WEATHER],
  messages: [
    QUESTION,
    {
      role: "assistant" as const,
      content: "",
      toolCalls: ["a", "b"].map((id) => ({ id, name: "weather", args: {} })),
    },
    { role: "tool" as const, callId: "a", name: "weather", content: "A map.", attachments },
    { role: "tool" as const, callId: "b", name: "weather", content: "Dry." },
  ],
});

test("openai and anthropic get a tool's image inside its result", async () => {
  const [openai, anthropic] = [await served("openai"), await served("anthropic")];
  for (const { provider } of [openai, anthropic]) await ask(provider, afterTools(FILES.image));
  expect(openai.sent().input.at(-2).output).toEqual([
    { type: "input_image", image_url: PNG_URL, detail: "auto" },
    { type: "input_text", text: "A map." },
  ]);
  expect(anthropic.sent().messages.at(-1).content[0].content).toEqual([
    { type: "image", source: { type: "base64", media_type: "image/png", data } },
    { type: "text", text: "A map." },
  ]);
});

test("a chat server gets a tool's image after the reply's last result", async () => {
  const { provider, sent } = await served("ollama");
  await ask(provider, afterTools(FILES.image));
  expect(sent().messages.slice(2)).toMatchObject([
    { role: "tool", content: "A map.\n[Attachment 1 of the next message]" },
    { role: "tool", content: "Dry." },
    { role: "user", content: [{ image_url: { url: PNG_URL } }, { type: "text" }] },
  ]);
});

test.each(["openai", "anthropic", "groq"] as const)(
  "%s is told of what a tool sent and it cannot take",
  async (name) => {
    const { provider, sent } = await served(name);
    await ask(provider, afterTools(FILES.audio, { mediaType: "image/svg+xml", data }));
    expect(JSON.stringify(sent())).toMatch(/audio\/mpeg\) is left out.*image\/svg\+xml\) is left out/);
    expect(JSON.stringify(sent())).not.toContain(data);
  },
);
