import { spawnSync } from "node:child_process";
import { stripVTControlCharacters } from "node:util";
import { beforeAll, describe, expect, test } from "vitest";
import { Folder, graphOf } from "./support.ts";

beforeAll(() => {
  const { stdout } = spawnSync("script", ["--version"], { encoding: "utf8" });
  expect(stdout ?? "", "These tests need script, from util-linux (bsdutils on Debian).").toContain(
    "util-linux",
  );
});

/** `script` gives the command a terminal, all of whose output comes back as stdout. */
function onTerminal(folder: Folder, args: string, size = "cols 80 rows 24") {
  const started = folder.spawn("script", ["-qec", `stty ${size}; exec $GRAPH ${args}`, "/dev/null"]);
  const type = async (prompt: string, keys: string) => {
    await started.says(prompt);
    started.child.stdin.write(keys);
  };
  return { ...started, type };
}

describe("on a terminal", () => {
  const ask = { type: "human", prompt: "Ship it?", next: { ship: [], hold: [] } };

  test("a question is asked in place, and again after a wrong answer", async () => {
    const form = { count: "integer", "note?": "string" };
    const folder = new Folder({ "g.json": graphOf({ ask: { ...ask, form, pause: "before" } }) });
    const { type, ended } = onTerminal(folder, "run g.json > out.json");
    await type("Press Enter to go on: ", "\r");
    await type("ship / hold: ", "\r");
    await type("not one of the choices", "sh\r");
    await type("count (integer): ", "many\r");
    await type("must be of type integer", "3\r");
    await type("note (string, optional): ", "007\r");
    expect((await ended).code).toBe(0);
    expect(JSON.parse(folder.read("out.json"))).toEqual({ choice: "ship", count: 3, note: "007" });
  });

  test.each([
    ["Ctrl-D", "\x04", 3, "paused"],
    ["Ctrl-C", "\x03", 130, "cancelled"],
  ])("%s at a question", async (_, key, code, status) => {
    const folder = new Folder({ "g.json": graphOf({ ask }) });
    const { type, ended } = onTerminal(folder, "run g.json --id r");
    await type("ship / hold: ", key);
    expect((await ended).code).toBe(code);
    expect((await folder.graph("runs", "show", "r", "--json")).json.status).toBe(status);
  });

  test("a question's timeout passes while it is being asked", async () => {
    const folder = new Folder({ "g.json": graphOf({ ask: { ...ask, timeout: 0.5, on_timeout: "hold" } }) });
    expect(await onTerminal(folder, "run g.json").ended).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('"choice": "hold"'),
    });
  });

  test("a model's escape sequences are shown, not obeyed", async () => {
    const folder = new Folder({
      "g.json": graphOf({ write: { type: "agent", prompt: "Write." } }),
      "mock.json": { write: ["\x1b]0;title\x07\x9b2J"] },
    });
    const { stdout } = await onTerminal(folder, "run g.json --mock mock.json").ended;
    expect(stdout).toContain("\\u001b]0;title\\u0007\\u009b2J");
    expect(stdout).not.toContain("\x1b]");
  });

  test("the live view fits a small terminal, however many nodes and items there are", async () => {
    const steps = Array.from({ length: 30 }, (_, at) => [
      `n${at}`,
      { type: "transform", value: "{{ previous }}", next: at < 29 ? `n${at + 1}` : "many" },
    ]);
    const many = {
      type: "map",
      over: "{{ range(2000) }}",
      max_items: 2000,
      each: { type: "agent", prompt: "{{ previous }}" },
    };
    const folder = new Folder({ "g.json": graphOf({ ...Object.fromEntries(steps), many }) });
    const { stdout } = await onTerminal(
      folder,
      "run g.json --dry-run --store memory > out.json",
      "cols 30 rows 10",
    ).ended;
    const frames = stdout.slice(stdout.indexOf("\n") + 1, stdout.lastIndexOf("Run ")).split("\x1b[J");
    const lines = frames.map((frame) => stripVTControlCharacters(frame).trim().split("\r\n"));
    expect(lines.at(-1)?.join("\n")).toContain("✓ many 2000/2000");
    expect(Math.max(...lines.map(({ length }) => length))).toBeLessThan(10);
    expect(Math.max(...lines.flat().map(({ length }) => length))).toBeLessThan(30);
  });
});
