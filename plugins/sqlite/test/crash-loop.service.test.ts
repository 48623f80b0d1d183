import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";

const entry = (path) => JSON.stringify(new URL(path, import.meta.url).href);

/** Starts the runs the first time, hosts them until all have ended, and prints how they did. */
const PROGRAM = `
import { appendFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { createRuntime } from ${entry("../../../packages/runtime/dist/node.js")};
import { sqlite } from ${entry("../dist/index.js")};
const handlers = {
  async work({ kills }) {
    await sleep(kills ? 100 : 600);
    if (!kills) return "done";
    appendFileSync("effects", "x");
    process.kill(process.pid, "SIGKILL");
  },
};
const runtime = createRuntime({ store: sqlite("runs.db"), handlers });
const host = runtime.host({ sweepSeconds: 0.05 });
const ids = ["before", "killer", "after"];
if ((await runtime.list()).length === 0)
  await Promise.all(ids.map((id) => {
    const work = { type: "code", with: { kills: id === "killer" } };
    return host.start({ graph: 1, name: "work", nodes: { work } }, "x", { id });
  }));
const results = await Promise.all(ids.map((id) => host.wait(id)));
console.log(JSON.stringify(results.map(({ output, error }) => output ?? error.code)));
await runtime.close();
`;

test("a run that kills each process is failed, and the runs beside it are not", () => {
  const cwd = mkdtempSync(join(tmpdir(), "graph-crash-loop-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  writeFileSync(join(cwd, "host.mjs"), PROGRAM);
  const lives = Array.from({ length: 5 }, () =>
    spawnSync(process.execPath, ["host.mjs"], { cwd, encoding: "utf8", timeout: 30_000 }),
  );
  expect(lives.map(({ signal }) => signal)).toEqual([...Array(4).fill("SIGKILL"), null]);
  expect(JSON.parse(lives[4].stdout)).toEqual(["done", "too-many-takeovers", "done"]);
  expect(lives[4].stderr).toContain('Run "killer" has failed.');
  expect(readFileSync(join(cwd, "effects"), "utf8")).toBe("xxxx");
}, 120_000);
