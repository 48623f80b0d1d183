// Folder agents on SQLite, with a model on loopback that answers at once. The leader is a process of its own.
import { deepEqual } from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { ask } from "@graph/agents/client";
import { duration, figure, printHead, printRow, summarize } from "./lib/tables.mjs";

const CLI = fileURLToPath(new URL("../packages/cli/bin/graph.js", import.meta.url));
const [AGENTS, FILES_EACH] = [50, 20];
const IDLE_SECONDS = 30;
/** Linux counts a process's time in hundredths of a second. */
const TICK_MS = 10;

/** Its answer is the messages that came after the last answer. */
async function answer(request, response) {
  if (request.method === "GET") return response.end("{}");
  const { messages } = await json(request);
  const asked = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  const delta = { content: asked.map(({ content }) => content).join(" ") };
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(`data: ${JSON.stringify({ choices: [{ delta, finish_reason: "stop" }] })}\n\n`);
}

async function withLeader(node, names, prepare, measure) {
  const dir = mkdtempSync(join(tmpdir(), "graph-bench-"));
  const model = createServer(answer).listen(0, "127.0.0.1");
  await once(model, "listening");
  const provider = { type: "openai", api_base: `http://127.0.0.1:${model.address().port}` };
  const agents = names.map((name) => [
    name,
    { inputs: `${name}/in`, output: `${name}/out`, provider, history_limit: 20 },
  ]);
  writeFileSync(join(dir, "config.yaml"), JSON.stringify({ agents: Object.fromEntries(agents) }));
  prepare(dir);
  const env = { PATH: process.env.PATH, XDG_RUNTIME_DIR: dir };
  const leader = spawn(node, [CLI, "agents", "leader", "--foreground"], { cwd: dir, env, stdio: "ignore" });
  const exited = once(leader, "exit");
  const tell = (command) => ask(join(dir, "graph-agents", "leader.sock"), command);
  try {
    while (!(await tell("Status").catch(() => undefined))) {
      if (leader.exitCode !== null) throw new Error("The leader ended.");
      await sleep(100);
    }
    await measure({ dir, tell, pid: leader.pid });
  } finally {
    leader.kill();
    await exited;
    model.close();
    rmSync(dir, { recursive: true, force: true });
  }
}

function cpuMs(pid) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ").slice(11, 13);
  return (Number(user) + Number(system)) * TICK_MS;
}

async function flood({ dir, pid }, names) {
  const outputs = (name) =>
    readdirSync(join(dir, name, "out"))
      .filter((file) => file.startsWith("out-"))
      .map((file) => readFileSync(join(dir, name, "out", file), "utf8"));
  const answered = () => names.flatMap(outputs).flatMap((text) => text.split(/\s+/));
  const written = [];
  const began = performance.now();
  // The gaps straddle the time for which a file must be still, so that some files come together and some interrupt.
  for (let round = 0; round < FILES_EACH; round++) {
    for (const name of names) {
      written.push(`${name}.${round}`);
      writeFileSync(join(dir, name, "in", `${round}.txt`), written.at(-1));
    }
    await sleep(100 + (round % 5) * 100);
  }
  while (answered().length < written.length && performance.now() - began < 120_000) await sleep(100);
  const elapsed = performance.now() - began;
  // V8 gives memory back once, about a minute after the work has ended.
  await sleep(3 * IDLE_SECONDS * 1000);
  deepEqual(answered().sort(), written.sort());
  const before = cpuMs(pid);
  await sleep(IDLE_SECONDS * 1000);
  printHead(
    "Folder agents",
    "Answered, each once",
    "Turns",
    "Time",
    `CPU in ${IDLE_SECONDS} s of rest afterwards`,
  );
  const counts = [written.length, names.flatMap(outputs).length].map((count) => figure(count, 6));
  printRow(
    `${AGENTS} agents, each given ${FILES_EACH} files in 6 s`,
    ...counts,
    duration(elapsed),
    `${cpuMs(pid) - before} ms`,
  );
}

function writeHistory(dir, count) {
  for (let at = 0; at < count; at++) {
    const folder = join(dir, "a", at % 2 ? "out" : "in");
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `${at}.txt`), `Message ${at}.`);
    utimesSync(join(folder, `${at}.txt`), 1e9 + at, 1e9 + at);
  }
}

export async function measureAgents(node) {
  const names = Array.from({ length: AGENTS }, (_, at) => `a${at}`);
  await withLeader(
    node,
    names,
    () => {},
    (leader) => flood(leader, names),
  );

  const sizes = [20, 1000, 10_000];
  const [times, cpus] = [[], []];
  for (const size of sizes) {
    await withLeader(
      node,
      ["a"],
      (dir) => writeHistory(dir, size),
      async ({ tell, pid }) => {
        const samples = [];
        let before;
        for (let turn = 0; turn < 60; turn++) {
          if (turn === 20) before = cpuMs(pid);
          const began = performance.now();
          await tell({ RunAgent: ["a", `turn ${turn}`, true] });
          samples.push(performance.now() - began);
          // The watcher's work on the new file counts too.
          await sleep(100);
        }
        times.push(duration(summarize(samples.slice(20)).median));
        cpus.push(duration((cpuMs(pid) - before) / 40));
      },
    );
  }
  printHead("Files of history, with `history_limit: 20`", ...sizes.map((size) => figure(size, 6)));
  printRow("Time of a turn", ...times);
  printRow("CPU for a turn", ...cpus);
}
