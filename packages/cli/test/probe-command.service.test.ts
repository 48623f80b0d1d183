import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { STARTUP_MS, startLlamaServer } from "../../providers/test/llama-server.ts";
import { strictServer } from "../../providers/test/strict/server.ts";
import { capable, refusal } from "./probed-model.ts";
import { Folder } from "./support.ts";

const KEY = "local-key-0123456789";

test("the entry that a probe prints works when it is pasted into a graph", { timeout: 60_000 }, async () => {
  const server = await strictServer(({ body, headers }) =>
    body.max_tokens ? refusal(`No max_tokens for ${headers.authorization}`) : capable(body),
  );
  const folder = new Folder({ ".env": `LOCAL_KEY=${KEY}` });
  const flags = ["--base-url", `${server.url}/v1`, "--api-key-env", "LOCAL_KEY"];
  const { code, stdout, stderr } = await folder.graph("probe", "org/m", ...flags);
  expect(code).toBe(1);
  expect(stdout).toMatch(/^reply +mended +With quirks: { max_tokens_field: max_completion_tokens }/);
  expect(server.requests[0].headers.authorization).toBe(`Bearer ${KEY}`);
  expect(stdout + stderr).not.toContain(KEY);

  const nodes = "nodes: { ask: { type: agent, model: main, prompt: Count. } }";
  folder.write("g.yaml", `graph: 1\ninput: {}\n${stdout.slice(stdout.indexOf("models:"))}${nodes}`);
  expect((await folder.graph("run", "g.yaml")).stdout).toContain("39, 40");
  const again = await folder.graph("probe", "main", "--graph", "g.yaml", "--json");
  expect([again.code, again.json.ok, again.json.usage.modelCalls]).toEqual([0, true, 6]);
});

test("a missing key and a server that is down have exit codes of their own", {
  timeout: 60_000,
}, async () => {
  const { url } = await strictServer(refusal("Down", 503));
  const folder = new Folder({ ".env": `GROQ_BASE_URL=${url}` });
  const keyless = await folder.graph("probe", "groq/m", "--json");
  expect([keyless.code, keyless.json.error.kind, keyless.json.entry]).toEqual([2, "key", null]);
  const down = await folder.graph("probe", "m", "--base-url", `${url}/v1`);
  expect([down.code, down.stdout.includes("models:")]).toEqual([4, false]);
});

test("an address without /v1, on a server without the Responses API, is mended", {
  timeout: 60_000,
}, async () => {
  const { url } = await strictServer(({ body }) => capable(body));
  const front = createServer(async (request, response) => {
    if (request.url !== "/v1/chat/completions") return response.writeHead(404).end();
    const answer = await fetch(url + request.url, { method: "POST", body: request, duplex: "half" });
    return response
      .writeHead(answer.status, { "content-type": "text/event-stream" })
      .end(await answer.text());
  });
  await once(front.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void front.close().closeAllConnections());
  const address = `http://127.0.0.1:${front.address().port}`;
  const { json } = await new Folder().graph("probe", "openai/m", "--base-url", address, "--json");
  expect(json.entry).toEqual({ provider: "openai-compatible", model: "m", base_url: `${address}/v1` });
});

test("a real small model streams, counts its tokens and keeps to a limit", {
  timeout: STARTUP_MS + 600_000,
}, async () => {
  const { baseUrl, model, stop } = await startLlamaServer();
  onTestFinished(stop);
  const entry = { provider: "openai-compatible", model, base_url: baseUrl, options: { temperature: 0 } };
  const nodes = { ask: { type: "agent", model: "small", prompt: "Well?" } };
  const folder = new Folder({ "g.json": { graph: 1, models: { small: entry }, nodes } });
  const { json } = await folder.graph("probe", "small", "--graph", "g.json", "--json");
  expect(Object.fromEntries(json.checks.map(({ name, status }) => [name, status]))).toMatchObject({
    reply: "works",
    streaming: "works",
    usage: "works",
    "token-limit": "works",
    "structured-output": "works",
    thinking: "unsure",
  });
  expect(json.entry).toEqual(entry);
});
