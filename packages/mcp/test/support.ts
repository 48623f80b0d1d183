import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as OldStdio } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as OldHttp } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { expect, onTestFinished, vi } from "vitest";

export const FIXTURE = join(import.meta.dirname, "fixtures/server.mjs");
export const BIN = join(import.meta.dirname, "../../cli/bin/graph.js");
export const GENERATIONS = ["2025", "2026"];

export const graph = (name, nodes, rest = {}) => ({ graph: 1, name, input: {}, ...rest, nodes });
export const eventually = (check) => vi.waitFor(check, { timeout: 15_000, interval: 20 });
export const textOf = (result) => result.content[0].text;
export const runOf = (result) => result._meta["graph/run"];
export const accept = (content) => ({ action: "accept", content });

export const overStdio = (path, ...args) => ({
  command: process.execPath,
  args: [BIN, "mcp", ...args],
  cwd: path(),
});

/** A folder with a space in its name, removed after the test. Objects are written as JSON. */
export function folder(files = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "graph mcp ")));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files))
    writeFileSync(join(root, name), typeof content === "string" ? content : JSON.stringify(content));
  return (name = ".") => join(root, name);
}

export async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

export const CONFORMANCE = join(
  process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"),
  "graph-tests/mcp-conformance/bin",
);

/** Of the processes that the fixture recorded, those that are neither gone nor waiting to be reaped. */
export function survivors(path) {
  const pids = readFileSync(path("pids"), "utf8").trim().split(" ");
  const listed = execFileSync("ps", ["-A", "-o", "pid=,stat="], { encoding: "utf8" });
  return pids.filter((pid) => new RegExp(`^ *${pid} +[^Z ]`, "m").test(listed));
}

/** A model that makes these calls, and then answers with their results. */
export function model(...calls) {
  const requests = [];
  return {
    apiVersion: 1,
    name: "test",
    requests,
    async *stream(request) {
      const isFirst = requests.push(request) === 1;
      for (const [at, [name, args = {}]] of isFirst ? calls.entries() : [])
        yield { type: "tool_call", id: `c${at}`, name, args };
      if (!isFirst) yield { type: "text", text: "Done." };
      yield {
        type: "finish",
        reason: isFirst ? "tool_calls" : "stop",
        usage: { inputTokens: 1, outputTokens: 1 },
      };
    },
  };
}

/** An official client of either generation, at a URL or of a program. With `person`, it can ask them. */
export async function connect(generation, target, { person, headers } = {}) {
  const isOld = generation === "2025";
  const identity = { name: "test", version: "1" };
  const capabilities = person ? { elicitation: {} } : {};
  const client = isOld
    ? new OldClient(identity, { capabilities })
    : new Client(identity, { capabilities, versionNegotiation: { mode: "auto" } });
  const errors = [];
  client.onerror = (error) => errors.push(error);
  if (person)
    client.setRequestHandler(isOld ? ElicitRequestSchema : "elicitation/create", ({ params }, context) =>
      person(params, context.signal ?? context.mcpReq.signal),
    );
  await client.connect(
    typeof target === "string"
      ? new (isOld ? OldHttp : StreamableHTTPClientTransport)(new URL(target), { requestInit: { headers } })
      : new (isOld ? OldStdio : StdioClientTransport)({ stderr: "ignore", ...target }),
  );
  onTestFinished(() => client.close());
  if (!isOld) expect(client.getNegotiatedProtocolVersion()).toBe("2026-07-28");
  // Once they have the list, clients hold results to its schemas.
  const { tools } = await client.listTools();
  const call = (name, args = {}, options = {}) =>
    isOld
      ? client.callTool({ name, arguments: args }, undefined, options)
      : client.callTool({ name, arguments: args }, options);
  return { client, tools, call, errors };
}
