import { check } from "@graph/spec";
import { toJson } from "@graph/spec/json";
import { compileSchema, compileValue, loadPatterns } from "@graph/spec/plan";
import { describe, expect, test } from "vitest";

await loadPatterns();

const many = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const named = (count, make) => Object.fromEntries(many(count, (at) => [`n${at}`, make(at)]));
const DONE = "graph: 1\nnodes: { a: { type: output, value: 1 } }\n";
const refusal = (words) => [{ code: "too-large", message: expect.stringContaining(words) }];

describe("a file is refused", () => {
  test.each([
    ["16000000 characters", `${DONE}#${"a".repeat(16_000_000)}`],
    ["200 deep", `x: ${"[".repeat(100_000)}`],
    ["200 deep", `${"- ".repeat(100_000)}a`],
    ["200 deep", '{"a":'.repeat(100_000)],
    ["10000 aliases", `x: [&a 1, ${"*a,".repeat(10_001)}]`],
    ["10000 anchors", `x: [${"&a 1,".repeat(10_001)}]`],
    [
      "aliases expand",
      `a0: &a0 [1]\n${many(40, (n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`).join("")}`,
    ],
    [
      "aliases expand",
      `a0: &a0 {}\n${many(40, (n) => `a${n + 1}: &a${n + 1} { <<: [*a${n}, *a${n}] }\n`).join("")}`,
    ],
    ["aliases expand", `a: &a ${"a".repeat(100_000)}\nb: [${"*a,".repeat(200)}]`],
  ])("past %s", async (words, text) => {
    expect((await check(text)).diagnostics).toMatchObject(refusal(words));
  });

  test("but not at 200 levels", async () => {
    expect((await check(`${DONE}x-a: ${"[".repeat(199)}1${"]".repeat(199)}`)).diagnostics).toEqual([]);
  });

  test("as UTF-16 without a byte-order mark", async () => {
    const { diagnostics } = await check(Buffer.from(DONE, "utf16le").toString());
    expect(diagnostics).toMatchObject([{ message: expect.stringContaining("not UTF-8") }]);
  });
});

describe("a graph is refused", () => {
  test.each([
    ["10000 graphs", 40, 1],
    ["100000 nodes", 11, 200],
  ])("past %s, and each file is read once", async (words, levels, leaves) => {
    const files = [];
    const read = (file) => {
      files.push(file);
      const level = Number.parseInt(file, 10);
      const nodes =
        level < levels
          ? named(2, () => ({ type: "graph", file: `${level + 1}.yaml` }))
          : named(leaves, () => ({ type: "output", value: 1 }));
      return JSON.stringify({ graph: 1, nodes });
    };
    expect((await check(read("0.yaml"), { file: "0.yaml", read })).diagnostics).toMatchObject(refusal(words));
    expect(files).toHaveLength(levels + 1);
  });

  test("if one prompt file, in every node, is too much", async () => {
    const nodes = named(7, (at) => ({
      type: "agent",
      prompt_file: "p.md",
      next: at < 6 ? `n${at + 1}` : [],
    }));
    const { diagnostics } = await check({ graph: 1, nodes }, { read: () => "a".repeat(10_000_000) });
    expect(diagnostics).toMatchObject(refusal("64 million"));
  });
});

test("the diagnostics of a long line do not each quote it", async () => {
  const nodes = { a: { type: "output", value: "a".repeat(500_000), ...named(100, () => 1) } };
  const { diagnostics } = await check(JSON.stringify({ graph: 1, nodes }));
  expect(diagnostics).toHaveLength(100);
  expect(JSON.stringify(diagnostics).length).toBeLessThan(3_000_000);
});

const render = (template, text = "ab") => compileValue(template)({ value: () => text, member: () => null });
const failure = (words) => expect.objectContaining(refusal(words)[0]);
/** `step` applied to `text` so many times, and then `end`. */
const repeated = (count, step, end) =>
  `cel.bind(v, text, ${`cel.bind(v, ${step}, `.repeat(count)}${end}${")".repeat(count + 1)}`;

describe("an expression", () => {
  test.each([
    ["steps", "cel.bind(r, range(9999), r.map(a, r.map(b, r.filter(c, c < 0))))"],
    ["steps", "cel.bind(r, range(9999), r.exists(a, r.all(b, r.exists(c, c == 0)) && false)) || true"],
    ["steps", "range(600000).exists(a, text[a] == 1)"],
    ["steps", "range(400000).map(a, text[a] == 1 || true)"],
    ["steps", "cel.bind(r, range(50000), r.filter(a, a in r))"],
    ["steps", repeated(12, "v + v", "duration(v)")],
    ["steps", repeated(18, "v + v", 'v.lastIndexOf(v.substring(0, 200000) + "c")')],
    ["steps", repeated(18, "v + v", 'v.contains(v.substring(0, 99999) + "c" + v.substring(0, 99999))')],
    ["32 million", repeated(40, "v + v", "size(v)")],
    ["32 million", repeated(40, "[v, v]", "v")],
    ["32 million", repeated(40, "[v, v]", "v == [v]")],
    ["32 million", repeated(40, "[v, v]", "v.flatten(99)")],
    ["32 million", repeated(6, 'v.replace("", v)', "1")],
    ["32 million", repeated(16, "v + v", "range(9999).join(v)")],
  ])("is refused past its %s: %s", (words, expression) => {
    expect(() => render(`{{ ${expression} }}`)).toThrow(failure(words));
  });

  test("has its own count, and room for real work", () => {
    expect(() => render(`{{ ${repeated(40, "v + v", "1")} }}`)).toThrow();
    expect(render("{{ size(range(100000).filter(a, a % 2 == 0 && a > 0).map(a, a * 2)) }}")).toBe(49_999);
    expect(render(`{{ ${Array(240).fill("text").join(" + ")} }}`)).toHaveLength(480);
  });

  test("has room to cut a long text into chunks, and to look thousands of items up", () => {
    const chunks = "{{ range(size(text) / 1000).map(at, text.slice(at * 1000, at * 1000 + 1000)).join() }}";
    for (const text of ["a".repeat(1e6), `😀${"a".repeat(999_999)}`])
      expect(render(chunks, text).length).toBe(text.length);

    const urls = Array.from({ length: 20_000 }, (_, at) => `https://example.com/some/page/${at}`);
    const data = {
      urls,
      few: urls.slice(0, 2000),
      seen: Object.fromEntries(urls.slice(1).map((url) => [url, 1])),
    };
    const over = (expression) => compileValue(`{{ ${expression} }}`)({ value: (name) => data[name] });
    expect(over("size(few.filter(url, url in few))")).toBe(2000);
    expect(over("urls.filter(url, !(url in seen) || seen[url] != 1)")).toEqual([urls[0]]);
    expect(() => over("cel.bind(table, seen, urls.filter(url, url in table))")).toThrow(failure("steps"));
  });

  test("searches while it counts", () => {
    const inner = 'text.replace(text.split(text.substring(1, 2))[0], "b")';
    expect(render(`{{ [text.lastIndexOf(${inner}.substring(1)), text.contains(text)] }}`)).toEqual([1, true]);
  });

  test("may not nest without end", () => {
    expect(() => render(`{{ ${"!".repeat(100_000)}true }}`)).toThrow("nested more than 250 deep");
  });

  test("does not search a long text with a large pattern", () => {
    expect(() => render('{{ text.matches("a{900}") }}', "a".repeat(1_000_000))).toThrow("searches at most");
    expect(() => render("{{ text.matches(text) }}", "a{999}".repeat(30))).toThrow("too large");
  });
});

test("rendered text, rendered values and values from code have a largest size", () => {
  const text = "a".repeat(20_000_000);
  expect(() => render("{{ text }}{{ text }}", text)).toThrow(failure("The rendered text is larger"));
  expect(() => render(["{{ text }}", "{{ text }}"], text)).toThrow(failure("The rendered value is larger"));
  expect(() => toJson({ a: text, b: [text] }, "It")).toThrow(failure("It is larger"));
  expect(() => toJson(text + text, "It")).toThrow(failure("It is larger"));
});

describe("a schema", () => {
  const problems = (schema, value) => compileSchema(schema)(value).problems.join(" ");
  const SLOW = "^(a+)+$";
  const MISS = `${"a".repeat(100)}!`;

  test("matches patterns without backtracking", () => {
    expect(problems({ pattern: SLOW }, MISS)).toBe(`The value does not match the pattern ${SLOW}.`);
    expect(problems({ not: { pattern: SLOW } }, MISS)).toBe("");
    expect(problems({ pattern: "^\\u00e9\\d$", format: "email" }, "é1")).toMatch(/^[^.]*format "email".$/);
    expect(problems({ properties: { pattern: { pattern: SLOW } } }, { pattern: MISS })).toContain(SLOW);
    expect(problems({ const: { pattern: "a" } }, { pattern: "a" })).toBe("");
    expect(problems({ format: "url" }, `http://${"a".repeat(100)} `)).toContain('format "url"');
    expect(problems({ format: "url" }, "https://example.com/a?b")).toBe("");
  });

  test.each(["^\\S+$", "^\\w\\s\\w$", "^[^\\s,]+$", "^[\\s\\S]+$", "^\\\\s", "^\\p{Script=Greek}"])(
    "reads %s as JavaScript does",
    (pattern) => {
      const texts = ["a\u00a0b", "a b", "a\u3000b", "ab", "\\s", "αβ"];
      expect(texts.map((text) => problems({ pattern }, text) === "")).toEqual(
        texts.map((text) => new RegExp(pattern, "u").test(text)),
      );
    },
  );

  test("matches keys in the same way", () => {
    const conform = compileSchema({
      properties: { aa: { minimum: 5 } },
      patternProperties: { [SLOW]: { type: "number" } },
      additionalProperties: false,
    });
    const fits = (value) => conform(value).problems.length === 0;
    const values = [{ a: 1, aa: 5 }, { [MISS]: 1 }, { a: "1" }, { aa: "5" }, { aa: 1 }, { aaa: 1 }];
    expect(values.map(fits)).toEqual([true, false, false, false, false, true]);
  });

  test("of a graph may have only RE2 patterns, and a tool's may have any", async () => {
    const field = { type: "string", pattern: "^(?!a)" };
    const { diagnostics } = await check({
      graph: 1,
      input: { field },
      nodes: { a: { type: "output", value: 1 } },
    });
    expect(diagnostics).toMatchObject([{ message: expect.stringContaining("RE2 has no lookaround") }]);
    expect(problems(field, "a")).toContain("does not match the pattern ^(?!a)");
  });

  test("finds repeated items without comparing every two", () => {
    const schema = { properties: { ids: { uniqueItems: true } } };
    const ids = many(10_000, (id) => ({ id, kind: "a" }));
    expect(problems(schema, { ids, scores: Array(500).fill(1) })).toBe("");
    expect(problems(schema, { ids: [...ids, { kind: "a", id: 9_999 }] })).toBe(
      '"ids" has the same item at indexes 9999 and 10000.',
    );
    expect(problems(schema, { ids: [1, 2, 1] })).toBe('"ids" has the same item at indexes 0 and 2.');
  });

  test("is given up on if its references multiply, or lead in a circle", () => {
    const next = (at) => ({ $ref: `#/$defs/n${at + 1}` });
    const $defs = named(50, (at) => (at === 49 ? {} : { allOf: [next(at), next(at)] }));
    expect(problems({ $defs, ...next(0) }, 1)).toContain("repeat too often");
    expect(problems({ $ref: "#" }, 1)).toContain("in a circle");
  });
});
