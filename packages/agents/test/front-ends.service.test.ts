import { ask, type ChatEvent } from "@graph/agents/client";
import http from "@graph/agents/http";
import OpenAI from "openai";
import { expect, onTestFinished, test } from "vitest";
import {
  echo,
  eventually,
  GUARDED,
  GUARDED_FILES,
  Home,
  isAlive,
  latest,
  nodeScript,
  said,
} from "./support.ts";

/** It asks for the status at once, notes that with its arguments, and the first time it fails. */
const FRONT_END = nodeScript(`
  const fs = require("fs");
  const args = process.argv.slice(2);
  const socket = require("net").connect(args[3]).end('"Status"');
  socket.on("data", (status) => {
    const isFirst = !fs.existsSync("starts");
    fs.appendFileSync("starts", JSON.stringify({ args, status: String(status), pid: process.pid }) + "\\n");
    if (isFirst) process.exit(1);
    setInterval(() => {}, 1000);
  });`);

const starts = (home: Home, count: number) =>
  eventually(() => {
    const lines = home.read("starts").trim().split("\n");
    expect(lines).toHaveLength(count);
    return lines.map((line) => JSON.parse(line));
  });

test("a front end finds the socket ready, is started again if it fails, and ends with the leader", async () => {
  const home = await new Home({ "bin/ag-api-mine": FRONT_END }).lead(
    echo,
    { a: {} },
    {
      "api-mine": { room: "x y" },
      "api-absent": {},
      "api-off": { enabled: false },
    },
  );
  const [first, second] = await starts(home, 2);
  expect(first).toMatchObject({
    args: ["--config", home.at("config.yaml"), "--socket", home.leader.socket, "--section", '{"room":"x y"}'],
    status: 'Active Agents: ["a"]',
  });
  expect(home.log.filter((line) => /absent|off/.test(line))).toEqual([
    expect.stringMatching(/left out.*ag-api-absent/),
  ]);
  await home.leader.close();
  expect(isAlive(second.pid)).toBe(false);
});

test("one of our own gets no secret among its arguments", async () => {
  const home = await new Home({ "bin/own": FRONT_END }).lead(echo);
  await home.leader.close();
  home.configure({ a: {} }, { "api-telegram": { bot_token: "123:abc" } });
  await home.start({ frontEnds: { telegram: ["own"] } });
  expect((await starts(home, 2))[0].args).toEqual([
    "--config",
    home.at("config.yaml"),
    "--socket",
    home.leader.socket,
  ]);
});

async function serve(script, section: object = {}, agent: object = {}) {
  const home = await new Home().lead(
    script,
    { a: { prompt: "Own.", ...agent } },
    { "api-http": { enabled: false, port: 0, token: "a-token", ...section } },
  );
  const stop = new AbortController();
  const served = http(home.leader.socket, (line) => home.log.push(line), stop.signal);
  onTestFinished(() => stop.abort() ?? served.catch(() => {}));
  const [, baseURL] = await Promise.race([home.logs(/Serving (\S+)/), served.then(() => [])]);
  return { home, baseURL, client: new OpenAI({ baseURL, apiKey: "a-token", maxRetries: 0 }) };
}

const messages = [{ role: "user" as const, content: "hi" }];

test("the openai client lists agents and chats with one", async () => {
  const { home, client } = await serve((request) =>
    latest(request) === "bad" ? { http: { status: 400, body: "Refused." } } : echo(request),
  );
  expect((await client.models.list()).data).toMatchObject([{ id: "a", owned_by: "agentgraph" }]);
  expect(await client.chat.completions.create({ model: "a", messages })).toMatchObject({
    choices: [{ message: { content: "re hi" }, finish_reason: "stop" }],
    usage: { prompt_tokens: 10, completion_tokens: 5 },
  });
  expect(said(home.chats[0])).toEqual(["system: Own.", "user: hi"]);
  await expect(client.chat.completions.create({ model: "z", messages })).rejects.toMatchObject({
    status: 404,
  });
  await expect(
    client.chat.completions.create({ model: "a", messages: [{ role: "user", content: "bad" }] }),
  ).rejects.toThrow('failed at "a" (bad-request)');
});

test("tokens arrive while the model is still talking, and a client that leaves ends the turn", async () => {
  const { home, client } = await serve({ text: "early", cut: "hang" });
  let heard = "";
  for await (const chunk of await client.chat.completions.create({ model: "a", messages, stream: true })) {
    heard += chunk.choices[0]?.delta.content ?? "";
    if (heard === "early") break;
  }
  await home.chats[0].closed;
  expect(heard).toBe("early");
});

test.each([
  ["a draft that a gate blocks", GUARDED, "Blocked."],
  ["a model's reasoning", {}, "Yes."],
])("a front end hears the answer, and not %s", async (_, agent, answer) => {
  const home = await new Home(GUARDED_FILES).lead({ reasoning: "Hmm.", text: "Yes." }, { a: agent });
  let heard = "";
  await ask(
    home.leader.socket,
    { Chat: { model: "a", steps: messages, scope: "one" } },
    (event: ChatEvent) => {
      if ("text" in event) heard += event.text;
    },
  );
  expect(heard).toBe(answer);
});

test("a reply that breaks off and is tried again is finished if the words agree, and is otherwise an error", async () => {
  const streamed = async (second: string): Promise<string | null> => {
    const replies = [{ text: "Once", cut: "end" }, { text: second }];
    const { client } = await serve(
      () => replies.shift(),
      {},
      { inference_retries: 1, inference_retry_delay_ms: 1 },
    );
    return client.chat.completions.stream({ model: "a", messages }).finalContent();
  };
  expect(await streamed("Once upon")).toBe("Once upon");
  await expect(streamed("Long ago")).rejects.toThrow("broke off");
});

test("an answer that is cut off says so", async () => {
  const { home, client } = await serve({ text: "Once upon", stop: "length" });
  const asked = { model: "a", messages };
  const replies = [
    await client.chat.completions.create(asked),
    await client.chat.completions.stream(asked).finalChatCompletion(),
  ];
  for (const { choices } of replies)
    expect(choices).toMatchObject([{ message: { content: "Once upon" }, finish_reason: "length" }]);
  expect(await home.ask({ RunAgent: ["a", "go", true] })).toMatchObject({ text: "Once upon", isCut: true });
  await home.logs(/Raise sampling.max_len/);
});

test("an image must be data, and not a path", async () => {
  const { home, client } = await serve({ text: "Seen." });
  const show = (url: string) =>
    client.chat.completions.create({
      model: "a",
      messages: [{ role: "user", content: [{ type: "image_url", image_url: { url } }] }],
    });
  await expect(show(home.at("photo.png"))).rejects.toMatchObject({ status: 400 });
  await show("data:image/png;base64,cG5n");
  expect(JSON.stringify(home.chats[0].body)).toContain("base64,cG5n");
});

test("a foreign page and a wrong token are refused", async () => {
  const { baseURL } = await serve(echo, { token: "a-token" });
  const status = async (headers) => (await fetch(`${baseURL}/models`, { headers })).status;
  const authorization = "Bearer a-token";
  expect(
    await Promise.all([{ authorization }, {}, { authorization, origin: "https://example.com" }].map(status)),
  ).toEqual([200, 401, 403]);
});

test("with token: false it is open, and says so", async () => {
  const { home, baseURL } = await serve(echo, { token: false });
  expect((await fetch(`${baseURL}/models`)).status).toBe(200);
  await home.logs(/has no token/);
});

test.each([
  [{ token: false, bind_address: "0.0.0.0" }, "needs a token"],
  [{ token: false, token_env: "MINE" }, "Remove one"],
  [{ token: true }, "A token must be"],
])("%j is refused", async (section, words) => {
  await expect(serve(echo, section)).rejects.toThrow(words);
});

test("a client is told where a turn failed, and not what a checker printed", async () => {
  const checked =
    'graph: 1\nnodes: { check: { type: command, command: [sh, -c, "echo DRAFT >&2; exit 1"] } }';
  const home = await new Home({ "checked.graph.yaml": checked }).lead(echo, {
    a: { ...GUARDED, graph: "checked.graph.yaml" },
  });
  const { message } = await ask(home.leader.socket, {
    Chat: { model: "a", steps: messages, scope: "one" },
  }).catch((error) => error);
  expect(message).toMatch(/^Run \S+ failed at "check" \(command-failed\)/);
  expect(message).not.toContain("DRAFT");
});
