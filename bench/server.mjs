// The HTTP server under load. It runs in a process of its own, and this one is its clients.
import { deepEqual, equal } from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { duration, figure, printHead, printRow, size } from "./lib/tables.mjs";

const GRAPH = {
  graph: 1,
  nodes: {
    write: { type: "agent", model: "bench/any", prompt: "{{ input.task }}", next: "done" },
    done: { type: "output" },
  },
};

async function withServer(node, atOnce, tokens, measure) {
  const dir = mkdtempSync(join(tmpdir(), "graph-bench-"));
  writeFileSync(join(dir, "g.graph.json"), JSON.stringify(GRAPH));
  const options = { execPath: node, execArgv: ["--expose-gc"] };
  const child = fork(new URL("lib/served.mjs", import.meta.url), [dir, atOnce, tokens], options);
  const exited = once(child, "exit");
  const reply = () =>
    Promise.race([once(child, "message"), exited.then(() => Promise.reject(new Error("The server ended.")))]);
  try {
    const [{ url }] = await reply();
    await measure(url, async () => child.send("memory") && (await reply())[0]);
  } finally {
    child.kill();
    await exited;
    rmSync(dir, { recursive: true, force: true });
  }
}

/** Starts a run, streams it, and gives the number of its events. Throws if one is missing, doubled or out of order. */
async function streamedRun(url, id, tokens) {
  const body = JSON.stringify({ path: "g.graph.json", input: id, id, stream: true });
  const stream = await (await fetch(`${url}api/runs`, { method: "POST", body })).text();
  const messages = Array.from(stream.matchAll(/^(?:id: (\d+)\n)?data: (.*)$/gm), ([, position, data]) => ({
    position,
    event: JSON.parse(data),
  }));
  const { events: journal } = await (await fetch(`${url}api/runs/${id}/journal`)).json();
  const stored = journal.map((event, at) => ({ position: String(at + 1), event }));
  deepEqual(
    messages.filter(({ position }) => position),
    stored,
  );
  const expected = Array.from({ length: tokens }, (_, at) => `${id}.${at} `).join("");
  equal(messages.at(-1).event.result.output, expected);
  const text = messages.map(({ event }) => (event.event === "token" ? event.text : "")).join("");
  return { events: messages.length, hasTokens: text === expected };
}

export function measureStreams(node) {
  const [count, tokens] = [500, 200];
  return withServer(node, count, tokens, async (url, memory) => {
    const began = performance.now();
    const runs = await Promise.all(
      Array.from({ length: count }, (_, at) => streamedRun(url, `r${at}`, tokens)),
    );
    const elapsed = performance.now() - began;
    const short = runs.filter(({ hasTokens }) => !hasTokens).length;
    const events = runs.reduce((sum, run) => sum + run.events, 0);
    printHead("Server on SQLite", "Events received", "Streams that lost any", "Time", "Resident size");
    const title = `${count} streamed runs at once, of ${tokens} tokens each`;
    printRow(title, figure(events, 6), String(short), duration(elapsed), size((await memory()).rss));
    equal(short, 0);
  });
}

export function measureServedRuns(node) {
  const counts = [1000, 5000, 10_000];
  return withServer(node, 1, 4, async (url, memory) => {
    const samples = [];
    let started = 0;
    for (const count of counts) {
      const [began, before] = [performance.now(), started];
      const client = async () => {
        while (started < count) await streamedRun(url, `r${started++}`, 4);
      };
      await Promise.all(Array.from({ length: 20 }, client));
      samples.push({ rate: (1000 * (count - before)) / (performance.now() - began), ...(await memory()) });
    }
    printHead("Streamed runs on one server, 20 at a time", ...counts.map((count) => figure(count)));
    printRow("Heap in use after a collection", ...samples.map(({ heapUsed }) => size(heapUsed)));
    printRow("Resident size", ...samples.map(({ rss }) => size(rss)));
    printRow("Runs a second, at two requests each", ...samples.map(({ rate }) => figure(rate)));
  });
}
