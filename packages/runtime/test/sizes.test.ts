import { execFileSync } from "node:child_process";
import { truncateSync } from "node:fs";
import { load, run } from "@graph/runtime";
import { describe, expect, test } from "vitest";
import { folder, graph, onTestModel, provider, tool } from "./support.ts";

const tooLarge = (words) => ({ code: "too-large", message: expect.stringContaining(words) });
const DEEP = `${"[".repeat(100_000)}${"]".repeat(100_000)}`;
const LONG = "a".repeat(5_000_000);

describe("a file", () => {
  const prompted = (path) => load(graph({ a: { type: "agent", prompt_file: path } }));

  test("of a gigabyte is not read", async () => {
    const path = folder({ "big.yaml": "" })("big.yaml");
    truncateSync(path, 2 ** 30);
    await expect(load(path)).rejects.toThrow("larger than 16 MB");
    await expect(prompted(path)).rejects.toThrow("larger than 16 MB");
  });

  test.skipIf(process.platform === "win32")("that is a device or a pipe is not read", async () => {
    const pipe = folder()("pipe");
    execFileSync("mkfifo", [pipe]);
    for (const path of [pipe, "/dev/zero"]) {
      await expect(load(path)).rejects.toThrow("not a regular file");
      await expect(prompted(path)).rejects.toThrow("not a regular file");
    }
  });

  test("is found by name as .yml in a folder of that name", async () => {
    const at = folder({ "mine/mine.graph.yml": graph({ a: { type: "output", value: 1 } }) });
    expect((await load("mine", { searchPaths: [at()] })).file).toBe(at("mine/mine.graph.yml"));
  });
});

test.each([
  ["The rendered text is larger", { type: "string", default: "a" }, "{{ state.s }}{{ state.s }}"],
  ["The rendered value is larger", { type: "any" }, ["{{ state.s }}", "{{ state.s }}"]],
  ["nested more than 200 deep", { type: "any" }, ["{{ state.s }}"]],
  ['The state field "s" is larger', { type: "array", reduce: "append" }, "{{ input.task }}"],
])("state that grows in a loop is stopped: %s", async (words, s, written) => {
  const nodes = {
    grow: { type: "transform", value: 1, set: { s: written }, next: "check" },
    check: {
      type: "gate",
      rules: [{ if: "true", choice: "again" }],
      default: "again",
      max_visits: 300,
      on_exhausted: "end",
      next: { again: "grow", end: "done" },
    },
    done: { type: "output", value: 1 },
  };
  expect((await run(graph(nodes, { state: { s } }), LONG)).error).toMatchObject(tooLarge(words));
});

test("a field that is merged counts what it holds, and not what was written", async () => {
  const each = { type: "transform", value: 1, set: { s: { last: "{{ input.task }}" } } };
  const nodes = { a: { type: "map", over: "{{ range(20) }}", each } };
  const state = { s: { type: "object", reduce: "merge" } };
  expect((await run(graph(nodes, { state }), LONG)).status).toBe("ok");
});

test("the results of a map count together", async () => {
  const each = { type: "transform", value: "{{ input.task }}" };
  const { error } = await run(graph({ a: { type: "map", over: "{{ range(7) }}", each } }), LONG);
  expect(error).toMatchObject({ ...tooLarge("The result is larger"), node: "a" });
});

test("an input, a tool's result and a tool's schema have limits", async () => {
  const calling = graph({ a: { type: "tool", tool: "t" } }, { tools: { t: {} }, input: { f: "any" } });
  const errorWith = async (t) => (await run(calling, { f: 1 }, { tools: [t] })).error;
  await expect(run(calling, { f: JSON.parse(DEEP) })).rejects.toThrow("200 levels");
  expect(await errorWith(tool("t", () => Array(7).fill(LONG)))).toMatchObject(tooLarge("32 million"));
  expect(await errorWith(tool("t", () => 1, { items: JSON.parse(DEEP) }))).toMatchObject(
    tooLarge("200 deep"),
  );
});

describe("a model's reply", () => {
  const answered = async (reply) => {
    const asking = graph({ a: { type: "agent", prompt: "Go.", output: { choice: "a|b" } } }, onTestModel);
    return (await run(asking, "go", { providers: [provider([reply])] })).error;
  };
  const endless = (chunk) =>
    function* () {
      for (;;) yield chunk;
    };

  test.each([
    ["16 million", endless({ type: "text", text: LONG })],
    ["10,000 tool calls", endless({ type: "tool_call", id: "1", name: "t", args: {} })],
    ["200 deep", `{ "choice": ${DEEP} }`],
  ])("is refused past %s", async (words, reply) => {
    expect(await answered(reply)).toMatchObject(tooLarge(words));
  });

  test("of any shape is read in one pass", async () => {
    expect(await answered(`a${".".repeat(500_000)}${"```{".repeat(100_000)}`)).toMatchObject({
      code: "invalid-output",
    });
  });
});

test.each([
  { type: "array", minItems: 1000, items: { type: "array", minItems: 1000 } },
  { type: "string", minLength: 1e9 },
])("a dry run makes up no huge placeholder for a field of type $type", async (field) => {
  const asking = graph({ a: { type: "agent", prompt: "Go.", output: { field } } });
  expect((await run(asking, "go", { dryRun: true })).error).toMatchObject(tooLarge("A placeholder"));
});
