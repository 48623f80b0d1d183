import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { eventually, Folder, graphOf } from "./support.ts";

const CODE = `import { appendFileSync, existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
export const pay = () => appendFileSync("paid", "x");
export async function hold() {
  appendFileSync("held", "x");
  while (!existsSync("go")) await sleep(20);
  if (existsSync("fail")) throw new Error("No.");
  return "done";
}`;
const NODES = {
  pay: { type: "code", run: "./code.mjs#pay", next: "hold" },
  hold: { type: "code", run: "./code.mjs#hold" },
};
const FILES = { "code.mjs": CODE, "g.graph.json": graphOf(NODES, { input: { "n?": "integer" } }) };
const ONCE = ["run", "g", "--idempotent", "--id", "monday"];

test.each([
  [{}, 0],
  [{ fail: "" }, 1],
])("--idempotent gives the first call's result again: %j", async (more, code) => {
  const folder = new Folder({ ...FILES, go: "", ...more });
  const first = await folder.graph(...ONCE);
  expect(first.code).toBe(code);
  expect(await folder.graph(...ONCE)).toMatchObject({ code, stdout: first.stdout });
  expect((await folder.graph(...ONCE, "--input-json", '{"n":1}')).stderr).toContain("Choose another id");
  expect((await folder.graph("run", "g", "--idempotent")).stderr).toContain("--idempotent needs --id");
  expect([folder.read("paid"), folder.read("held")]).toEqual(["x", "x"]);
});

test.each([false, true])(
  "--idempotent waits for the first call, and takes over if it is killed: %s",
  async (kills) => {
    const folder = new Folder(FILES);
    const first = folder.start(...ONCE);
    await eventually(() => folder.read("held"));
    const second = folder.start(...ONCE);
    await second.says("Waiting for it.");
    if (kills) {
      first.child.kill("SIGKILL");
      await eventually(() => expect(folder.read("held")).toBe("xx"));
    }
    folder.write("go", "");
    expect(await second.ended).toMatchObject({ code: 0, stdout: "done\n" });
    expect([folder.read("paid"), folder.read("held")]).toEqual(["x", kills ? "xx" : "x"]);
  },
);

test("validate gives the next times whatever the machine's timezone, and finds a hook in two files", async () => {
  const graph = graphOf(NODES, { triggers: [{ cron: "0 9 * * *" }, { webhook: "in", secret_env: "S" }] });
  const folder = new Folder({ ...FILES, "a.graph.json": graph, "b.graph.json": graph });
  folder.env.TZ = "Asia/Tokyo";
  expect((await folder.graph("validate", "a")).stdout.match(/ 09:00:00$/gm)).toHaveLength(3);
  const [a, b] = (await folder.graph("validate", "a", "b", "--json")).json;
  expect(a.triggers[0].next).toEqual(Array(3).fill(expect.stringMatching(/T09:00:00Z$/)));
  expect(b).toMatchObject({ valid: false, diagnostics: [{ code: "duplicate-hook" }] });
});

test("serve fires a graph in TypeScript, though another hangs as it loads, and runs none without triggers", async () => {
  const folder = new Folder({
    "package.json": { type: "module" },
    "hangs.graph.ts": "await new Promise(() => {}); // triggers: []",
    "plain.graph.ts": 'import { writeFileSync } from "node:fs"; writeFileSync("loaded", "");',
    "t.graph.ts": `import { writeFileSync } from "node:fs";
import { defineGraph } from "@graph/runtime";
export default defineGraph({
  triggers: [{ cron: "* * * * * *", input: "{{ tick }}" }],
  nodes: { note: { type: "code", run: (_, { input }) => writeFileSync("tick", input.task) } },
});`,
  });
  symlinkSync(join(import.meta.dirname, "../../../node_modules"), join(folder.path, "node_modules"));
  await folder.start("serve", "--port", "0").says("The triggers of hangs.graph.ts are off");
  await eventually(() => expect(folder.read("tick")).toMatch(/^\d{4}-.*Z$/));
  expect(folder.has("loaded")).toBe(false);
});

test("serve says what is scheduled and fires it, and Studio only when asked", async () => {
  const triggers = [{ cron: "* * * * * *" }, { webhook: "in", secret_env: "NOT_SET" }];
  const folder = new Folder({ ...FILES, go: "", "g.graph.json": graphOf(NODES, { triggers }) });
  const hookStatus = async (...args: string[]) => {
    const { child } = folder.start(...args, "--port", "0", "--no-token");
    let said = "";
    child.stderr.on("data", (text) => (said += text));
    const url = await eventually(() => (/http:\S+/.exec(said) as string[])[0]);
    return (await fetch(`${url}hooks/in`, { method: "POST" })).status;
  };
  expect(
    await Promise.all([hookStatus("studio", "--no-open"), hookStatus("serve", "--no-triggers")]),
  ).toEqual([404, 404]);
  expect(folder.has("paid")).toBe(false);
  const served = folder.start("serve", "--port", "0");
  for (const text of ["Serving", "NOT_SET is not set", 'g.graph.json runs at "* * * * * *" (UTC), next at'])
    await served.says(text);
  await eventually(() => folder.read("paid"));
  expect(await hookStatus("studio", "--no-open", "--triggers")).toBe(503);
});
