import { chmodSync } from "node:fs";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { fromAiSdk } from "@graph/providers";
import { processProvider } from "@graph/providers/process";
import { run } from "@graph/runtime";
import { describe, expect, test } from "vitest";
import { calls, folder, graph, provider, tool } from "../../runtime/test/support.ts";
import { PROTOCOLS, served } from "./calls.ts";
import { chatChunk } from "./strict/chat.ts";
import { strictServer } from "./strict/server.ts";

const ID = "1234567890123456789";
const ROUNDED = String(Number(ID));
const calling = (args) => ({ toolCalls: [{ name: "remove", args }] });
const AS_NUMBER = `{"id": ${ID}}`;
const AS_TEXT = `{"id": "${ID}", "amounts": [1e21, 1000000000000000000, 0.1]}`;
const EXACT = { id: ID, amounts: [1e21, 1e18, 0.1] };
const DONE = { text: "Done." };

/** What the tool got. */
async function removed(source, keys = {}) {
  const got = [];
  const node = { type: "agent", model: `${source.name}/test-model`, prompt: "x", tools: ["remove"], ...keys };
  const result = await run(graph({ a: node }, { tools: { remove: {} } }), "go", {
    providers: [source],
    tools: [tool("remove", (args) => got.push(args))],
  });
  return { got, result };
}

describe.each(PROTOCOLS)("a model on %s", (name) => {
  test("is told of a long id in a call, and can send it as text", async () => {
    const { provider, server } = await served(name, [calling(AS_NUMBER), calling(AS_TEXT), DONE]);
    expect((await removed(provider)).got).toEqual([EXACT]);
    const told = JSON.stringify(server.requests[1].body);
    expect(told).toContain(`Write it as text, in quotes: \\"${ID}\\"`);
    expect([told.includes(ROUNDED), server.refusals]).toEqual([false, []]);
  });

  test("is told of one in its answer", async () => {
    const { provider, server } = await served(name, [{ text: AS_NUMBER }, { text: `{"id": "${ID}"}` }]);
    expect((await removed(provider, { output: { id: "string" } })).result.output).toEqual({ id: ID });
    expect(JSON.stringify(server.requests[1].body)).toContain(`${ID} at \\"id\\" has more digits`);
  });
});

test("an integer field says that it must be text", async () => {
  const { result } = await removed(provider([AS_NUMBER, { id: ID }]), { output: { id: "integer" } });
  expect(result.error.message).toContain("the field's type must be string");
});

test("so is a model behind the AI SDK", async () => {
  const { url } = await strictServer([
    calling(AS_NUMBER),
    calling(`{"id":${ROUNDED}}`),
    calling(AS_TEXT),
    DONE,
  ]);
  const sdk = fromAiSdk("sdk", createOpenAICompatible({ name: "sdk", baseURL: `${url}/v1` }));
  expect((await removed(sdk)).got).toEqual([EXACT]);
});

test("a call that arrives as an object is refused, and the rounded id is never shown", async () => {
  const fragment = { index: 0, id: "a", function: { name: "remove", arguments: JSON.parse(AS_NUMBER) } };
  const chat = await served("openai-compatible", [
    { events: [chatChunk({ tool_calls: [fragment] }, "tool_calls")] },
    DONE,
  ]);
  const own = provider([calls(["remove", JSON.parse(AS_NUMBER)]), "Done."]);
  for (const source of [chat.provider, own]) expect((await removed(source)).got).toEqual([]);
  for (const told of [chat.server.requests[1].body, own.requests[1]].map((body) => JSON.stringify(body))) {
    expect(told).toContain('The number at \\"id\\" may have more digits');
    expect(told).not.toContain(ROUNDED);
  }
});

test("an executable's model is told too", async () => {
  const line = (args) => `echo 'C:{"name":"remove","arguments":${args}}'`;
  const script = `case $(cat) in *amounts*) echo T:Done;; *"in quotes"*) ${line(AS_TEXT)};; *) ${line(AS_NUMBER)};; esac`;
  const command = folder({ model: `#!/bin/sh\n${script}\necho D\n` })("model");
  chmodSync(command, 0o755);
  expect((await removed(processProvider({ command, name: "local" }))).got).toEqual([EXACT]);
});
