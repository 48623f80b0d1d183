import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { eventually, Folder, graphOf } from "./support.ts";

/** It ignores SIGTERM if asked to, and ends at once when it finds that it has run before. */
const SLEEPER = `const fs = require("fs");
const [file, stubborn] = process.argv.slice(2);
if (fs.existsSync(file)) process.exit(0);
if (stubborn) process.on("SIGTERM", () => {});
fs.writeFileSync(file, String(process.pid));
setTimeout(() => {}, 30000);`;

const sleeper = (...args: string[]) => ({ type: "command", command: ["node", "sleeper.cjs", ...args] });
const tidy = { type: "command", command: ["touch", "tidied"] };

function pidIn(folder: Folder, file: string): Promise<number> {
  return eventually(() => {
    expect(folder.read(file)).toMatch(/^\d+$/);
    return Number(folder.read(file));
  });
}

async function begin(work: object, last: object) {
  const folder = new Folder({ "g.json": graphOf({ work }, { finally: last }), "sleeper.cjs": SLEEPER });
  const run = folder.start("run", "g.json", "--id", "r");
  return { folder, run, pid: await pidIn(folder, "work.pid") };
}

async function expectGone(folder: Folder, pid: number): Promise<void> {
  // A killed orphan stays a zombie where nothing reaps it.
  await eventually(async () =>
    expect((await folder.shell(`ps -o stat= -p ${pid}`)).stdout.trim()).toMatch(/^(Z.*)?$/),
  );
}

test("Ctrl-C cancels, runs finally and leaves no child", async () => {
  const { folder, run, pid } = await begin(sleeper("work.pid"), tidy);
  run.child.kill("SIGINT");
  expect(await run.ended).toMatchObject({
    code: 130,
    stderr: expect.stringContaining("Run r was cancelled."),
  });
  expect(folder.has("tidied")).toBe(true);
  await expectGone(folder, pid);
});

test("a second Ctrl-C does not wait for finally", async () => {
  const { folder, run } = await begin(sleeper("work.pid"), sleeper("finally.pid", "stubborn"));
  run.child.kill("SIGINT");
  const pid = await pidIn(folder, "finally.pid");
  await sleep(300);
  run.child.kill("SIGINT");
  expect((await run.ended).code).toBe(130);
  await expectGone(folder, pid);
  expect((await folder.graph("resume", "r", "--json")).json.status).toBe("cancelled");
});

test.each(["SIGTERM", "SIGHUP"] as const)(
  "%s leaves no child, and a run that can be resumed",
  async (signal) => {
    const { folder, run, pid } = await begin(sleeper("work.pid", "stubborn"), tidy);
    run.child.kill(signal);
    const { code, stderr } = await run.ended;
    expect([code, folder.has("tidied")]).toEqual([130, false]);
    await expectGone(folder, pid);
    expect((await folder.shell(stderr.split("To go on: ")[1] ?? "false")).code).toBe(0);
    expect(folder.has("tidied")).toBe(true);
  },
);

test("another process cannot resume a held run, and can cancel it", async () => {
  const { folder, run, pid } = await begin(sleeper("work.pid"), tidy);
  expect(await folder.graph("resume", "r")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("run-busy"),
  });
  expect(await folder.graph("runs", "cancel", "r")).toMatchObject({
    code: 0,
    stdout: "Run r is cancelled.\n",
  });
  expect((await run.ended).code).toBe(1);
  expect(folder.has("tidied")).toBe(true);
  await expectGone(folder, pid);
});
