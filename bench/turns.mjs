// What one more turn costs on a short and on a long thread, when the model is sent the same.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { postgres } from "@graph/plugin-postgres";
import { sqlite } from "@graph/plugin-sqlite";
import { assertOk, createRuntime, load, memoryStore } from "@graph/runtime";
import { startPostgres } from "../scripts/lib/servers.js";
import { duration, printHead, printRow } from "./lib/tables.mjs";

const [SHORT, LONG, ROUNDS, BATCH] = [200, 2000, 30, 10];

const provider = {
  apiVersion: 1,
  name: "bench",
  async *stream({ messages, tools }) {
    const calls = tools.length > 0 && messages.at(-1).role === "user";
    yield calls
      ? { type: "tool_call", id: "call", name: "look", args: {} }
      : { type: "text", text: "Noted." };
    yield { type: "finish", reason: calls ? "tool_calls" : "stop" };
  },
};
const look = { name: "look", description: "Looks.", input: { type: "object" }, run: () => "Found." };

const chatWith = (tools) =>
  load({
    graph: 1,
    state: { chat: { type: "array", reduce: "messages", scope: "thread" } },
    tools: { look: {} },
    nodes: {
      reply: {
        type: "agent",
        model: "bench/any",
        prompt: "{{ input.task }}",
        history: "chat",
        keep_last: 5,
        tools,
      },
    },
  });

const KINDS = {
  text: { tools: [] },
  "a tool call": { tools: ["look"] },
  "a rewind and its new turn": { tools: [], rewinds: true },
};

/** In ms of this process's CPU time. The two threads take turns, so that both meet the same heap and the same compiled code. */
async function measure(runtime, name, { tools, rewinds }) {
  const graph = await chatWith(tools);
  const turn = async (thread) => assertOk(await runtime.run(graph, "Go on.", { thread, messageId: "last" }));
  const threads = [SHORT, LONG].map((length) => ({ id: `${name} ${length}`, length, costs: [] }));
  for (const { id, length } of threads) for (let at = (ROUNDS * BATCH) / 2; at < length; at++) await turn(id);
  for (let round = 0; round < ROUNDS; round++) {
    for (const { id, costs } of threads) {
      const before = process.cpuUsage();
      for (let at = 0; at < BATCH; at++) {
        if (rewinds) await runtime.threads.rewind(id, "last");
        await turn(id);
      }
      const { user, system } = process.cpuUsage(before);
      costs.push((user + system) / 1000 / BATCH);
    }
  }
  return threads.map(({ costs }) => costs.sort((a, b) => a - b)[ROUNDS / 2]);
}

async function measureStore(title, store) {
  const runtime = createRuntime({ store, providers: [provider], tools: [look] });
  for (const [name, kind] of Object.entries(KINDS)) {
    const [short, long] = await measure(runtime, name, kind);
    printRow(`${title}, ${name}`, duration(short), duration(long), (long / short).toFixed(2));
  }
  await runtime.close();
}

export async function measureTurns() {
  const dir = mkdtempSync(join(tmpdir(), "graph-bench-"));
  let server;
  try {
    printHead("CPU time of a turn with `keep_last: 5`", "Turn 200", "Turn 2,000", "Times");
    await measureStore("Memory", memoryStore());
    await measureStore("SQLite", sqlite(join(dir, "runs.db")));
    server = await startPostgres();
    await measureStore("PostgreSQL", postgres(server.database));
  } finally {
    await server?.remove();
    rmSync(dir, { recursive: true, force: true });
  }
}
