import { openaiServer } from "@graph/server/openai";
import OpenAI from "openai";
import { expect, onTestFinished, test } from "vitest";
import { ECHO, eventually, type Files, graphOf, heldModel, serve } from "./support.ts";

const messages = [{ role: "user" as const, content: "hi" }];
const ask = (prompt: string, next?: unknown): object => ({ type: "agent", model: "test/any", prompt, next });
const takingText = (nodes: object): object => graphOf(nodes, { input: { text: "string" } });

async function connect(files: Files) {
  const model = heldModel();
  const served = await serve(files, { runtime: { providers: model.providers } });
  const { url, token } = await served.server.listen();
  return { ...served, model, client: new OpenAI({ baseURL: `${url}v1`, apiKey: token }) };
}

const LOOPER =
  "nodes:\n  - { id: a, type: input }\n  - { id: b, type: agent, model: test/any, prompt: hi }\n  - { id: c, type: output }\nedges:\n  - { from: a, to: b }\n  - { from: b, to: c }";

test.each([
  ["an agent before an output", ECHO],
  ["an agent alone", takingText({ say: ask("hi") })],
  ["a child's agent", takingText({ child: { type: "graph", nodes: { say: ask("hi") } } })],
  [
    "an agent in a reply field",
    takingText({ say: ask("hi", "o"), o: { type: "output", value: { n: 1, reply: "{{ results.say }}" } } }),
  ],
  ["a graph_looper agent", LOOPER],
])("the openai client gets the text of %s while the model is still writing", async (_, graph) => {
  const { client, model } = await connect({ "sub/g.graph.yaml": graph });
  const stream = client.chat.completions.stream({
    model: "sub/g",
    messages,
    stream_options: { include_usage: true },
  });
  stream.on("content", model.release);
  expect(await stream.finalChatCompletion()).toMatchObject({
    choices: [{ message: { content: "<hi>" }, finish_reason: "stop" }],
    usage: { prompt_tokens: 7, completion_tokens: 3, total_tokens: 10 },
  });
});

test("the content is the answer alone, streamed or not", async () => {
  const graph = takingText({
    draft: ask("draft", "edit"),
    edit: ask("edit", "o"),
    o: { type: "output", value: "Final: {{ previous }}" },
  });
  const { client, model } = await connect({ "g.graph.json": graph, "broken.graph.json": "{" });
  expect((await client.models.list()).data.map(({ id }) => id)).toEqual(["g"]);
  model.release();
  expect(await client.chat.completions.stream({ model: "g", messages }).finalContent()).toBe("Final: <edit>");
  expect(await client.chat.completions.create({ model: "g", messages, temperature: 1 })).toMatchObject({
    choices: [{ message: { content: "Final: <edit>" } }],
    usage: { total_tokens: 20 },
  });
});

test("a graph gets the earlier messages if its input has a place for them", async () => {
  const shows = (input: object): object =>
    graphOf({ o: { type: "output", value: "{{ [input] }}" } }, { input });
  const { client } = await connect({
    "all.graph.json": shows({ messages: ["any"] }),
    "split.graph.json": shows({ question: "string", history: ["any"] }),
    "last.graph.json": shows({ brief: "string" }),
  });
  const earlier = [
    { role: "system" as const, content: "Be kind." },
    { role: "assistant" as const, content: "Yes?" },
  ];
  const inputOf = async (model: string): Promise<unknown> => {
    const parts = { role: "user" as const, content: [{ type: "text" as const, text: "hi" }] };
    const { choices } = await client.chat.completions.create({ model, messages: [...earlier, parts] });
    return JSON.parse(choices[0]?.message.content ?? "")[0];
  };
  expect(await inputOf("all")).toEqual({ messages: [...earlier, ...messages] });
  expect(await inputOf("split")).toEqual({ question: "hi", history: earlier });
  expect(await inputOf("last")).toEqual({ brief: "hi" });
});

test("a failure is an error that the client does not retry, and hanging up cancels the run", async () => {
  const { client, ok } = await connect({
    "echo.graph.json": ECHO,
    "fails.graph.json": takingText({ o: { type: "output", fail: "No luck." } }),
  });
  await expect(client.chat.completions.create({ model: "absent", messages })).rejects.toMatchObject({
    status: 404,
    code: "model_not_found",
  });
  await expect(client.chat.completions.create({ model: "fails", messages })).rejects.toThrow("No luck.");
  expect((await ok("GET api/runs")).runs).toHaveLength(1);
  await expect(client.chat.completions.stream({ model: "fails", messages }).done()).rejects.toThrow(
    "No luck.",
  );

  for await (const { choices } of await client.chat.completions.create({
    model: "echo",
    messages,
    stream: true,
  }))
    if (choices[0]?.delta.content) break;
  await eventually(async () =>
    expect((await ok("GET api/runs?graph=echo")).runs[0].status).toBe("cancelled"),
  );
});

test("the endpoint serves any other source of replies", async () => {
  async function* shout(text: string) {
    for (const letter of text) yield { type: "text" as const, text: letter.toUpperCase() };
  }
  const server = openaiServer(
    {
      list: async () => [{ id: "shout" }],
      reply: async (request) => ({ id: "1", chunks: shout(request.messages[0]?.content ?? "") }),
    },
    { token: "s3cret" },
  );
  onTestFinished(() => server.close());
  const client = new OpenAI({ baseURL: `${(await server.listen()).url}v1`, apiKey: "s3cret" });
  expect((await client.models.retrieve("shout")).id).toBe("shout");
  expect(await client.chat.completions.stream({ model: "shout", messages }).finalContent()).toBe("HI");
  await expect(client.withOptions({ apiKey: "wrong" }).models.list()).rejects.toMatchObject({ status: 401 });
});
