import { createServer } from "node:http";
import { SAMPLES } from "@graph/formats/spec/loop-designer";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { BIN, eventually, Folder, graphOf } from "./support.ts";

/** Stands in for Ollama and SearXNG. `answer` gives a message's fields, or nothing to leave the request hanging. */
async function serve(folder: Folder, answer: (body) => object | undefined) {
  const requests = [];
  const server = createServer(async (request, response) => {
    if (request.url.startsWith("/search")) {
      response.setHeader("content-type", "application/json");
      return response.end(
        JSON.stringify({ results: [{ title: "Tides", url: "https://example.com/", content: "The moon." }] }),
      );
    }
    const body = JSON.parse(Buffer.concat(await request.toArray()).toString());
    requests.push(body);
    const delta = answer(body);
    if (!delta) return;
    const choices = [{ index: 0, delta, finish_reason: "tool_calls" in delta ? "tool_calls" : "stop" }];
    response.setHeader("content-type", "text/event-stream");
    response.end(`data: ${JSON.stringify({ choices })}\n\ndata: [DONE]\n\n`);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  Object.assign(folder.env, { OLLAMA_BASE_URL: url, OLLAMA_API_KEY: "", SEARXNG_URL: url });
  return requests;
}

const calling = (...calls: [string, object][]) => ({
  tool_calls: calls.map(([name, args], index) => ({
    index,
    id: `c${index}`,
    type: "function",
    function: { name, arguments: JSON.stringify(args) },
  })),
});

test("--preset picks the components, and --json and --trace have the run record", async () => {
  const folder = new Folder({
    "route.json": SAMPLES["sample-manual-route"],
    "own.graph.yaml": graphOf({ a: { type: "transform", value: 1 } }),
  });
  const [ran, refused] = await Promise.all([
    folder.graph("run", "route.json", "-i", "Hi", "--preset", "offline", "--json", "--trace", "trace.json"),
    folder.graph("run", "own.graph.yaml", "--preset", "offline"),
  ]);
  expect(ran.json).toMatchObject({
    ok: true,
    output: expect.stringMatching(/^ECHO\[notes\]/),
    answer: ran.json.output,
  });
  const trace = JSON.parse(folder.read("trace.json"));
  expect(trace).toMatchObject({ id: ran.json.id, status: "ok", answer: ran.json.output, error: null });
  expect(trace.events[3]).toMatchObject({ event: "skipped", node: "blueprint", detail: "not routed" });
  expect(refused).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--preset is for Loop Designer"),
  });
});

test("a run that is killed inside a branch resumes with its components, tools and budget", async () => {
  const graph = { ...SAMPLES["killer-research"], max_parallel: 1, budget: 28 };
  const folder = new Folder({ "graph.json": graph, "notes.txt": "Spring tides are high." });
  let isUp = false;
  const requests = await serve(folder, ({ messages, response_format }) => {
    const { role, content } = messages.at(-1);
    if (response_format) return { content: '{"decision": "pass", "feedback": ""}' };
    if (content.startsWith("Search the web")) return calling(["web__search", { query: "tides" }]);
    if (content.startsWith("Look through")) return calling(["files__read", { path: "notes.txt" }]);
    if (content.includes("Spring") && !isUp) return undefined;
    return {
      content:
        role === "tool"
          ? content
          : messages
              .slice(-3, -1)
              .map((message) => message.content)
              .join(),
    };
  });

  const started = folder.start(
    "run",
    "graph.json",
    "-i",
    "Tides?",
    "--id",
    "r",
    "--var",
    "goal_resolver=passthrough",
    "--shell",
  );
  await eventually(() => expect(requests).toHaveLength(4));
  started.child.kill("SIGKILL");
  await started.ended;
  isUp = true;

  const { stdout, stderr, code } = await folder.graph("resume", "r");
  expect(code, stderr).toBe(0);
  expect(stdout).toMatch(/\[fanout\].*The moon.*\[fanout\].*Spring tides/s);
  expect(requests).toHaveLength(7);
  expect(requests[4]).toEqual(requests[3]);
  expect(requests[4].temperature).toBe(0.2);
  expect(requests[4].tools.map((tool) => tool.function.name)).toContain("shell__run");
});

test("an unknown alias is refused before a run starts", async () => {
  const folder = new Folder({ "hello.json": SAMPLES["sample-hello"] });
  expect(await folder.graph("run", "hello.json", "-i", "Hi", "--var", "executor=ech")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("unknown executor 'ech' (available: default, echo)"),
  });
});

test("a trace draws the same diagram as its stored run", async () => {
  const folder = new Folder({ "fan.json": SAMPLES["sample-fanout"], "mock.json": { judge: "fail" } });
  const flags = ["--preset", "offline", "--mock", "mock.json", "--id", "r", "--trace", "trace.json"];
  await folder.graph("run", "fan.json", "-i", "Hi", ...flags);
  const [traced, stored] = await Promise.all([
    folder.graph("viz", "--trace", "trace.json"),
    folder.graph("viz", "--run", "r"),
  ]);
  expect(traced.stdout).toMatch(/compose: act.*2/);
  expect(traced.stdout).toBe(stored.stdout);
});

test("a test file has the format's mock keys, and counts only the document's nodes that ran", async () => {
  const given = { input: "Hi", vars: { preset: "offline" } };
  const folder = new Folder({
    "fan.json": SAMPLES["sample-fanout"],
    "route.json": SAMPLES["sample-manual-route"],
    "fan.test.yaml": {
      graph: "fan.json",
      ...given,
      mock: { critic: ["fail", "pass"], web_research: "Found." },
      expect: { path: "fanout -> join -> compose -> judge -> signoff -> compose -> judge -> signoff" },
    },
    "route.test.yaml": { graph: "route.json", ...given, expect: { path: ["dispatch", "notes"] } },
  });
  const { code, json, stdout } = await folder.graph("test", "--coverage", "--json");
  expect(code, stdout).toBe(0);
  expect(json.coverage.graphs.map(({ missed }) => missed)).toEqual([
    ["fanout/web", "fanout/kb"].map((node) => ({ node, kind: "failure" })),
    [{ node: "blueprint", kind: "node" }],
  ]);
});

test("graph mcp serves a graph under a preset", async () => {
  const folder = new Folder({ "hello.json": SAMPLES["sample-hello"] });
  const args = [BIN, "mcp", "hello.json", "--preset", "offline", "--store", "memory", "-q"];
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd: folder.path }));
  onTestFinished(() => client.close());
  const [{ name }] = (await client.listTools()).tools;
  const { content } = await client.callTool({ name, arguments: { message: "Hi" } });
  expect(content[0].text).toMatch(/^ECHO\[answer\]/);
});
