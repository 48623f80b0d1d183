import { execFile } from "node:child_process";
import { readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { openFiles } from "../src/index.ts";
import { folderOf } from "./support.ts";

const execute = promisify(execFile);
const BIN = join(import.meta.dirname, "../../../packages/cli/bin/graph.js");
const ENTRY = pathToFileURL(join(import.meta.dirname, "../dist/index.js"));

/** Runs `code` in a process that has `files`, after the shell line `before`. */
function inProcess(root, code, before = ":") {
  const program = `const files = (await import("${ENTRY}")).openFiles({ root: ".", write: true }); ${code}`;
  const args = ["-c", `${before}; exec "$@"`, "sh", process.execPath, "--input-type=module", "-e", program];
  return execute("sh", args, { cwd: root });
}

/** Code that kills its process just after the first write to an open file. */
const DIE_AFTER_WRITE = `
  const handle = await (await import("node:fs/promises")).open(process.execPath);
  const proto = Object.getPrototypeOf(handle), { write } = proto;
  await handle.close();
  proto.write = async function (...args) { await write.apply(this, args); process.kill(process.pid, "SIGKILL"); };`;

/** Spares a test the ten seconds for which a dead process's lock stands. */
function ageLocks(root) {
  for (const name of readdirSync(root)) if (name.endsWith(".lock")) utimesSync(join(root, name), 1, 1);
}

test("processes lose none of each other's appends and edits, and write one mark", async () => {
  const root = folderOf({ a: Buffer.from("\ufeff<0><1><2>\r\n", "utf16le") });
  const work = (id) => `for (let n = 0; n < 20; n++) {
    await files.write({ path: "a", content: "${id} " + n + "\\n", append: true });
    await files.write({ path: "a", replace: "<${id}", content: "+<${id}" });
  }`;
  await Promise.all([0, 1, 2].map((id) => inProcess(root, work(id))));
  const [first, ...lines] = readFileSync(join(root, "a"), "utf16le").trimEnd().split("\r\n");
  expect(first).toBe(`\ufeff${[0, 1, 2].map((id) => `${"+".repeat(20)}<${id}>`).join("")}`);
  expect([lines.length, new Set(lines).size]).toEqual([60, 60]);
  expect(readdirSync(root)).toEqual(["a"]);
});

test("a read never sees half of another process's write", async () => {
  const root = folderOf({ a: "a".repeat(2e6) });
  let isOver = false;
  const writing = inProcess(
    root,
    `for (let n = 0; n < 30; n++) await files.write({ path: "a", content: "ab"[n % 2].repeat(n % 2 ? 1e6 : 2e6) });`,
  ).finally(() => {
    isOver = true;
  });
  const files = openFiles({ root, max_chars: 3e6 });
  const whole = ["a".repeat(2e6), "b".repeat(1e6)];
  while (!isOver) expect(whole.includes((await files.read({ path: "a" })).text)).toBe(true);
  await writing;
});

test.each([{}, { append: true }])("a write %j for which there is no room changes nothing", async (how) => {
  const old = "old\n".repeat(100);
  const root = folderOf({ a: old });
  const code = `for (const path of ["a", "b"])
    await files.write({ path, content: "x".repeat(9000), ...${JSON.stringify(how)} }).catch((error) => console.log(error.message));`;
  expect((await inProcess(root, code, "ulimit -f 4")).stdout).toContain('"a" would be larger');
  expect([readFileSync(join(root, "a"), "utf8"), readdirSync(root)]).toEqual([old, ["a"]]);
});

test.each([
  ["x", undefined, "the old text"],
  ["a new text that is longer", undefined, "the old text"],
  ["x", "mended by hand", "mended by hand"],
])(
  "after a kill in the middle of writing %j, and then %j, a read gives %j",
  async (content, mended, text) => {
    const root = folderOf({ a: "the old text" });
    const killed = inProcess(
      root,
      `${DIE_AFTER_WRITE} await files.write({ path: "a", content: "${content}" });`,
    );
    await expect(killed).rejects.toMatchObject({ signal: "SIGKILL" });
    expect(readFileSync(join(root, "a"), "utf8")).not.toBe("the old text");
    if (mended) writeFileSync(join(root, "a"), mended);
    ageLocks(root);
    expect(await openFiles({ root }).read({ path: "a" })).toEqual({ text });
    expect(readdirSync(root)).toEqual(["a"]);
  },
);

test("a run that is killed between an append and its record appends once", async () => {
  const graph = {
    graph: 1,
    input: {},
    tools: { f: { plugin: "@graph/plugin-files", config: { root: "data", write: true } } },
    nodes: { add: { type: "tool", tool: "f.write", with: { path: "log", content: "paid\n", append: true } } },
  };
  const cwd = folderOf({
    "g.graph.json": JSON.stringify(graph),
    "data/log": "paid\n",
    "die.mjs": DIE_AFTER_WRITE,
  });
  const first = execute(process.execPath, ["--import", "./die.mjs", BIN, "run", "g", "--id", "r"], { cwd });
  await expect(first).rejects.toMatchObject({ signal: "SIGKILL" });
  ageLocks(join(cwd, "data"));
  await execute(process.execPath, [BIN, "resume", "r"], { cwd });
  expect(readFileSync(join(cwd, "data/log"), "utf8")).toBe("paid\npaid\n");
});
