import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { mcp } from "@graph/mcp";
import { run } from "@graph/runtime";
import { describe, expect, onTestFinished, test } from "vitest";
import { BIN, eventually, FIXTURE, folder, graph, model, survivors } from "./support.ts";

const toolSources = [mcp()];

describe("neither a stubborn server nor its wrapper is left", () => {
  const wrapped = (tool, mode = "stubborn", rest = {}) => {
    const server = {
      command: "sh",
      args: ["-c", '"$@"; exit', "sh", process.execPath, FIXTURE, mode],
      ...rest,
    };
    const nodes = { call: { type: "tool", tool: `shop.${tool}` } };
    return folder({ "g.json": graph("caller", nodes, { tools: { shop: { mcp: server } } }) });
  };
  const hanging = async (path) => {
    await eventually(() => expect(existsSync(path("hanging"))).toBe(true));
    expect(survivors(path)).toHaveLength(2);
  };

  test.each([
    ["success", ["env"], undefined],
    ["a failure", ["fail"], "tool-failed"],
    ["a call's timeout", ["hang", "stubborn", { timeout: 2 }], "timeout"],
    ["a handshake's timeout", ["env", "silent", { timeout: 2 }], "timeout"],
  ])("after %s", async (_, args, code) => {
    const path = wrapped(...args);
    expect((await run(path("g.json"), {}, { toolSources })).error?.code).toBe(code);
    expect(survivors(path)).toEqual([]);
  });

  test.each([
    ["a call", "stubborn", "hanging"],
    ["the handshake", "silent", "pids"],
  ])("after a cancel during %s", async (_, mode, sign) => {
    const path = wrapped("hang", mode);
    const cancel = new AbortController();
    const running = run(path("g.json"), {}, { toolSources, signal: cancel.signal });
    await eventually(() => expect(existsSync(path(sign))).toBe(true));
    cancel.abort();
    expect((await running).status).toBe("cancelled");
    expect(survivors(path)).toEqual([]);
  });

  test.each(["SIGINT", "SIGTERM", "SIGKILL"])("after the command gets %s", async (signal) => {
    const path = wrapped("hang");
    const child = spawn(process.execPath, [BIN, "run", "g.json"], { cwd: path(), stdio: "ignore" });
    onTestFinished(() => void child.kill("SIGKILL"));
    await hanging(path);
    child.kill(signal);
    await eventually(() => expect(survivors(path)).toEqual([]));
  });
});

const official = (name, ...args) => ({
  command: process.execPath,
  args: [
    createRequire(import.meta.url).resolve(`@modelcontextprotocol/server-${name}/dist/index.js`),
    ...args,
  ],
});

test("server-everything gives text, structured results, images and progress", async () => {
  const provider = model(
    ["all__get-tiny-image"],
    ["all__get-sum", { a: 2, b: 3 }],
    ["all__get-sum", { a: "two" }],
  );
  const nodes = {
    agent: { type: "agent", model: "test/model", prompt: "Go.", tools: ["all"], next: "long" },
    long: {
      type: "tool",
      tool: "all.trigger-long-running-operation",
      with: { duration: 0.2, steps: 2 },
      next: "weather",
    },
    weather: { type: "tool", tool: "all.get-structured-content", with: { location: "Chicago" } },
  };
  const heard = [];
  const source = graph("everything", nodes, { tools: { all: { mcp: official("everything", "stdio") } } });
  const result = await run(
    source,
    {},
    { toolSources, providers: [provider], onEvent: (event) => heard.push(event) },
  );
  expect(result.output).toMatchObject({ temperature: expect.any(Number) });
  expect(provider.requests[1].messages.slice(2)).toMatchObject([
    { attachments: [{ mediaType: "image/png", data: expect.stringMatching(/^iVBOR/) }] },
    { content: expect.stringContaining("is 5") },
    { isError: true },
  ]);
  expect(heard.filter(({ event }) => event === "tool_progress")).toMatchObject([
    { progress: 1, total: 2 },
    { progress: 2, total: 2 },
  ]);
});

test("server-filesystem writes and reads in the graph's folder", async () => {
  const nodes = {
    write: {
      type: "tool",
      tool: "disk.write_file",
      with: { path: "note.txt", content: "Привет" },
      next: "read",
    },
    read: { type: "tool", tool: "disk.read_text_file", with: { path: "note.txt" }, next: "absent" },
    absent: { type: "tool", tool: "disk.read_text_file", with: { path: "absent.txt" } },
  };
  const path = folder({
    "g.json": graph("files", nodes, { tools: { disk: { mcp: official("filesystem", ".") } } }),
  });
  const { results, error } = await run(path("g.json"), {}, { toolSources });
  expect(readFileSync(path("note.txt"), "utf8")).toBe("Привет");
  expect(results.read).toEqual({ content: "Привет" });
  expect(error).toMatchObject({
    node: "absent",
    code: "tool-failed",
    message: expect.stringContaining("ENOENT"),
  });
});

test("a program that refuses the 2025 handshake is spoken to in the newer revision", async () => {
  const script = `import { McpServer } from "@modelcontextprotocol/server";
    import { serveStdio } from "@modelcontextprotocol/server/stdio";
    serveStdio(() => {
      const server = new McpServer({ name: "new", version: "1" });
      server.registerTool("count", {}, () => ({ content: [], structuredContent: [1, 2] }));
      return server;
    }, { legacy: "reject" });`;
  const tools = { shop: { mcp: { command: process.execPath, args: ["--input-type=module", "-e", script] } } };
  const result = await run(
    graph("caller", { call: { type: "tool", tool: "shop.count" } }, { tools }),
    {},
    { toolSources },
  );
  expect(result.error ?? result.output).toEqual([1, 2]);
});
