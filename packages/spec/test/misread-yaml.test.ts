import { type Json, parseExactJson } from "@graph/spec/json";
import { compileValue } from "@graph/spec/plan";
import { describe, expect, test } from "vitest";
import { graph, nodesOf, problemsOf } from "./checking.ts";

const ID = "1234567890123456789";
const LONG = [ID, `-${ID}`, `${ID}.0`, "9007199254740993", "9223372036854775808", "9400111899223197428490"];
const KEPT = ["9007199254740992", "1e21", "1000000000000000000", "0.12345678901234567890", "1.5e300"];
const output = (value: string) => graph(`a:\n  type: output\n  value: ${value}`);

describe("a whole number that would lose digits", () => {
  test.each(LONG)("%s is refused in JSON, with its place", (number) => {
    const digits = number.replace(".0", "");
    expect(() => parseExactJson(`{"a\\"": "\\\\", "b": [1, ${number}]}`, "It")).toThrow(
      `It: ${digits} at "b.1" has more digits than a number can hold. Write it as text, in quotes: "${digits}".`,
    );
  });

  test("is not found in text, or in anything that JavaScript prints", () => {
    const numbers = Array.from({ length: 2000 }, (_, power) => (-1.0379) ** power);
    const value = { [ID]: `\\" ${ID} "`, numbers };
    expect(parseExactJson(JSON.stringify(value), "It")).toEqual(value);
  });

  test.each([...LONG, "0x112210F47DE98115"])("%s is refused in YAML", async (number) => {
    expect(await problemsOf(output(`[${number}]`))).toEqual([`inexact-number ${number}`]);
  });

  test.each(KEPT)("is not %s", async (number) => {
    expect(parseExactJson(number, "It")).toBe(Number(number));
    expect((await nodesOf(output(number))).a).toMatchObject({ value: Number(number) });
    expect(await problemsOf(output(`"{{ ${number} }}"`))).toEqual([]);
  });

  test("may stand where only text can, and as a limit", async () => {
    const command = graph(`a: { type: command, command: [echo, ${ID}] }`);
    expect((await nodesOf(command)).a).toMatchObject({ command: ["echo", ID] });
    const parent = graph("c: { type: graph, file: child.graph.yaml }");
    expect(await problemsOf(parent, { "child.graph.yaml": command })).toEqual([]);
    expect(await problemsOf(parent, { "child.graph.yaml": output(ID) })).toEqual([`inexact-number ${ID}`]);
    const limited = "input: { n: { type: integer, maximum: 9223372036854775807 } }";
    expect(await problemsOf(graph("a: { type: output }", limited))).toEqual([]);
    const shared = graph([
      `a: { type: command, command: &c [echo, ${ID}], next: b }`,
      "b: { type: output, value: *c }",
    ]);
    expect(await problemsOf(shared)).toContain(`inexact-number ${ID}`);
  });

  test.each([`1 == ${ID}`, `${ID}u`, `memory.orders[${ID}].total`])("is refused in %s", async (source) => {
    expect((await problemsOf(output(`"{{ ${source} }}"`))).join()).toContain(`inexact-number ${ID}`);
  });

  test.each(["int(x)", "uint(x)", "bytes('[' + x + ']').json()[0]"])("fails %s", (source) => {
    const render = (x: string) => compileValue(`{{ ${source} }}`)({ value: () => x, member: () => null });
    expect(render("9007199254740991")).toBe(9007199254740991);
    expect(() => render(ID)).toThrow("has more digits than a number can hold");
  });

  const compute = (source: string, x: Json = 123456789013) =>
    compileValue(`{{ ${source} }}`)({ value: () => x, member: () => null });

  test("is read by double(), which asks for a float", () => {
    expect(compute("int(double(x) / 1e9)", ID)).toBe(1234567890);
  });

  test.each([
    ["x * 1234567", "152415677641412371"],
    ["9007199254740991 + (1 + 1)", "9007199254740993"],
    ["-9007199254740991 - 2", "-9007199254740993"],
    ["[1, x].map(n, n * (1234560 + 7))", "152415677641412371"],
  ])("is not made by %s", (source, exact) => {
    expect(() => compute(source)).toThrow(`is ${exact}, which has more digits than a number can hold`);
  });

  test.each([
    ["x * 1000000000", 123456789013e9],
    ["9007199254740991 + 1", 2 ** 53],
    ["double(x) * 1234567 * 7", 123456789013 * 1234567 * 7],
    ["x * 1234567.0", 123456789013 * 1234567],
    ["x / 2 * 1234567", (123456789013 / 2) * 1234567],
    ["string(x) + string(x - x)", "1234567890130"],
  ])("is not what %s gives", (source, value) => {
    expect(compute(source)).toBe(value);
  });

  test("is looked for in a sum of any depth that an expression may have", () => {
    expect(compute(Array(240).fill("x").join(" + "), 1)).toBe(240);
    expect(compute(`${"x + (".repeat(120)}x${")".repeat(120)}`, 1)).toBe(121);
  });
});

describe("a comment", () => {
  test.each([
    ["Fix issue #12 in {{ input.task }}", "#12 in {{ input.task }}"],
    ["Issue # {{ input.task }}", "# {{ input.task }}"],
    ["#1 is {{ input.task }}", "#1 is {{ input.task }}"],
    ["Fix issue\n    #12 in {{ input.task }}", "#12 in {{ input.task }}"],
    ["\n  - Fix\t#12 in {{ input.task }}", "#12 in {{ input.task }}"],
    ["#12 is about {{ input.task }}\n    do it", "#12 is about {{ input.task }}"],
    ["\n    - #12 is {{ input.task }}\n      do it", "#12 is {{ input.task }}"],
    ["\n    type: bug #12 in {{ input.task }}", "#12 in {{ input.task }}"],
    ["\n    prompt: 3 # of {{ input.task }}", "# of {{ input.task }}"],
    ["Post to #ops-${STAGE}", "#ops-${STAGE}"],
  ])("that cuts a placeholder from %j is reported", async (value, comment) => {
    for (const text of [output(value), `\uFEFF${output(value).replaceAll("\n", "\r\n")}`])
      expect(await problemsOf(text)).toContain(`cut-by-comment ${comment}`);
  });

  test.each([
    '"Fix #12 in {{ input.task }}" # or {{ previous }}',
    "|\n    Fix #12 in {{ input.task }}",
    "Fix#12 in {{ input.task }}",
    "Done # for now",
    "100 # {{ input.task }}",
    "true # {{ input.task }}",
    "\n    # like {{ this }}\n    Done",
    "Done\n  # value: {{ input.task }}",
    "# like {{ this }}\n    text: Done",
  ])("is not reported in %j", async (value) => {
    expect(await problemsOf(output(value))).toEqual([]);
  });

  test("is not reported after a node's type", async () => {
    expect(await problemsOf(graph("a:\n  type: output # uses {{ previous }}"))).toEqual([]);
  });
});
