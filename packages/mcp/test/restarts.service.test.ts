import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { accept, connect, folder, GENERATIONS, graph, overStdio, runOf } from "./support.ts";

const step = (name, rest = {}) => ({ type: "code", run: "./code.mjs#note", with: { name }, ...rest });
const FILES = {
  "code.mjs": `import { appendFileSync, existsSync, writeFileSync } from "node:fs";
    import { setTimeout as sleep } from "node:timers/promises";
    export const note = ({ name }) => appendFileSync("done", name + "\\n");
    export async function wait() {
      writeFileSync("pid", String(process.pid));
      while (!existsSync("go")) await sleep(20);
    }`,
  "order.json": graph("order", {
    charge: step("charged", { next: "wait" }),
    wait: { type: "code", run: "./code.mjs#wait", next: "ship" },
    ship: step("shipped"),
  }),
  "timed.json": graph("timed", {
    ask: { type: "human", prompt: "Well?", timeout: 4, on_timeout: "no", next: { yes: [], no: "escalate" } },
    escalate: step("escalated", { next: "remind" }),
    remind: step("reminded", { delay: 1 }),
  }),
  "both.json": graph(
    "both",
    {
      ask: { type: "human", prompt: "Well?", next: { yes: "agree", no: [] } },
      agree: step("agreed"),
      wait: { type: "code", run: "./code.mjs#wait" },
    },
    { start: ["ask", "wait"] },
  ),
};

/** Long enough for a dead process's lease to run out. */
const atLast = (check) => vi.waitFor(check, { timeout: 45_000, interval: 50 });
const doneIn = (path) => readFileSync(path("done"), "utf8").trim().split("\n").sort();
const server = (path) => overStdio(path, "order.json", "timed.json", "both.json");

test.each(["its client leaves", "it is killed"])(
  "when %s, two later servers go on with its runs and timers unasked, and do each step once",
  { timeout: 90_000 },
  async (how) => {
    const path = folder(FILES);
    const first = await connect("2025", server(path));
    first.call("order").catch(() => {});
    await atLast(() => expect(readFileSync(path("pid"), "utf8")).not.toBe(""));
    expect(runOf(await first.call("timed")).status).toBe("paused");
    if (how === "it is killed") process.kill(Number(readFileSync(path("pid"), "utf8")), "SIGKILL");
    await first.client.close();
    writeFileSync(path("go"), "");
    await Promise.all(GENERATIONS.map((generation) => connect(generation, server(path))));
    await atLast(() => expect(doneIn(path)).toEqual(["charged", "escalated", "reminded", "shipped"]));
  },
);

describe.each(GENERATIONS)("a client of %s", (generation) => {
  test("is asked the question of a run that another server is at work on", { timeout: 90_000 }, async () => {
    const path = folder(FILES);
    const first = await connect(generation, server(path));
    const { id, status } = runOf(await first.call("both"));
    expect([status, existsSync(path("done"))]).toEqual(["running", false]);
    const second = await connect(generation, server(path), { person: () => accept({ choice: "yes" }) });
    const fetching = second.call("get_run", { id });
    await atLast(() => expect(doneIn(path)).toEqual(["agreed"]));
    writeFileSync(path("go"), "");
    expect(runOf(await fetching).status).toBe("ok");
  });
});
