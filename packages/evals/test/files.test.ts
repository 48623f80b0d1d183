import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { Validator } from "@cfworker/json-schema";
import { createRuntime, memoryStore } from "@graph/runtime";
import { evalJsonSchema } from "@graph/spec/internal";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { parse } from "yaml";
import { addRun, readEvaluation } from "../src/internal.ts";
import { meanInterval, pairedDifference } from "../src/report/statistics.ts";

const root = mkdtempSync(join(tmpdir(), "eval-files-"));
afterAll(() => rmSync(root, { recursive: true }));

const graphWith = (input = "{ text: string }") => `graph: 1
models:
  small: { model: local/small, base_url: "http://127.0.0.1:9" }
  judge: { model: local/judge, base_url: "http://127.0.0.1:9" }
vars: { tone: plain }
input: ${input}
nodes:
  sort:
    type: agent
    model: small
    prompt: "{{ vars.tone }} {{ input }}"
    output: { category: billing | bug, reply: string, count: integer, urgent: boolean }
`;
const RIGHT = "scores: { right: { if: output.category == row.category } }\n";
const CSV = 'text,category\n"Refund, please",billing\n"It broke.\nTwice: ""boom""",bug\nCafé 007,bug\n';
const TEXTS = ["Refund, please", 'It broke.\nTwice: "boom"', "Café 007"];
const LABELS = ["billing", "bug", "bug"];

function project(files) {
  const dir = mkdtempSync(join(root, "p"));
  for (const [name, content] of Object.entries({ "triage.graph.yaml": graphWith(), ...files }))
    writeFileSync(join(dir, name), content);
  return join(dir, "triage.eval.yaml");
}

const withData = (content, { name = "rows.csv", keys = RIGHT, input = undefined, files = {} } = {}) =>
  project({
    [name]: content,
    "triage.graph.yaml": graphWith(input),
    "triage.eval.yaml": `eval: 1\ndata: ${name}\n${keys}`,
    ...files,
  });

const brief = ({ file, line, message }) =>
  `${file.replace(/.*\//, "")}:${line} ${message.replace(/\/\S*\//g, "")}`;
const problems = (file) =>
  readEvaluation(file).then(
    () => [],
    (error) => error.diagnostics.filter(({ severity }) => severity === "error").map(brief),
  );
async function inputs(file) {
  const { rows, variants } = await readEvaluation(file);
  return rows.map((row) => variants[0].inputOf(row));
}
async function seen(file, output = {}) {
  const { rows, scores } = await readEvaluation(file);
  return rows.map((row) => scores[0].rowFor(row, { input: {}, output }));
}

describe("the file", () => {
  const EXAMPLE = `eval: 1
graph: triage
data: tickets.csv
input: { text: "{{ row.text }}" }
scores:
  right: { if: output.category == row.category }
  polite: { judge: "Is this reply polite? {{ output.reply }}", model: judge }
  own: { run: ./score.ts#overlap }
variants:
  now: {}
  cheap: { model: small }
  bare:
  2: { vars: { tone: warm } }
require: { right: 0.9 }
limits: { max_cost: 2 }
`;
  const files = { "tickets.csv": CSV, "score.ts": "export const overlap = () => 1;" };

  test("is read with its variants in order, and fits the editors' schema", async () => {
    const evaluation = await readEvaluation(project({ ...files, "triage.eval.yaml": EXAMPLE }));
    expect(evaluation).toMatchObject({
      name: "triage",
      require: { right: 0.9 },
      limits: { maxCost: 2 },
      scores: [{ kind: "if" }, { kind: "judge", model: "judge" }, { kind: "run", exportName: "overlap" }],
      variants: [{ name: "now" }, { model: "small" }, { name: "bare" }, { vars: { tone: "warm" } }],
      rows: [{ line: 2 }, { line: 3 }, { line: 5 }],
      diagnostics: [],
    });
    const schema = new Validator(evalJsonSchema(), "7");
    expect(schema.validate(parse(EXAMPLE)).errors).toEqual([]);
    expect(schema.validate(parse(EXAMPLE.replace("max_cost", "max_cots"))).valid).toBe(false);
  });

  test("has all of its mistakes found in one pass", async () => {
    const slips = [
      ["row.text", "row.txet"],
      ["row.category", "row.categry"],
      ["output.reply }}", "output.replly }} {{ row.note }}"],
      ["model: judge", "model: jugde"],
      ["score.ts", "scores.ts"],
      ["model: small", "model: smal"],
      ["tone:", "tnoe:"],
      ["{ right: 0.9", "{ rigth: 0.9"],
      ["limits", "answers: { srot: yes }\nlimts"],
    ];
    const text = slips.reduce((all, [right, wrong]) => all.replace(right, wrong), EXAMPLE);
    expect(await problems(project({ ...files, "triage.eval.yaml": text }))).toMatchInlineSnapshot(`
      [
        "triage.eval.yaml:4 tickets.csv has no column "txet". Did you mean "text"?",
        "triage.eval.yaml:6 tickets.csv has no column "categry". Did you mean "category"?",
        "triage.eval.yaml:7 output has no field "replly". Did you mean "reply"?",
        "triage.eval.yaml:7 tickets.csv has no column "note". Use one of: text, category.",
        "triage.eval.yaml:7 The model "jugde" is neither provider/model nor an alias in "models". Did you mean "judge"?",
        "triage.eval.yaml:8 There is no file "scores.ts".",
        "triage.eval.yaml:11 The model "smal" is neither provider/model nor an alias in "models". Did you mean "small"?",
        "triage.eval.yaml:13 The graph has no variable "tnoe". Did you mean "tone"?",
        "triage.eval.yaml:14 There is no score "rigth". Did you mean "right"?",
        "triage.eval.yaml:15 The graph has no node "srot". Did you mean "sort"?",
        "triage.eval.yaml:16 "limts" is not a key here. Did you mean "limits"?",
      ]
    `);
  });

  test.each([
    ["scores: {}", /Give a score/],
    ["scores: { a: {} }", /one of "if"/],
    ["scores: { a: { if: 'true', judge: x } }", /one of "if"/],
    ["scores: { a: { if: 'true', model: small } }", /Only a "judge"/],
    ["scores: { a: { if: output.category } }", /where true or false is needed/],
    ["scores: { a: { if: 'output.category == \"bugs\"' } }", /never "bugs"/],
    ["scores: { a: { if: '{{ output.urgent }}' } }", /Remove the \{\{ \}\}/],
    ["scores: { a: { if: category == output.category } }", /read as row\.NAME/],
    [`${RIGHT}require: { right: 90 }`, /from 0 to 1/],
    [`${RIGHT}model: smal`, /Did you mean "small"/],
    [`${RIGHT}repeat: 0`, /1 or more/],
    [`${RIGHT}models: [small, larg]`, /"larg" is neither/],
    [`${RIGHT}input: { txt: "{{ row.text }}" }`, /no field "txt". Did you mean "text"/],
    [`${RIGHT}input: {}`, /needs "text"/],
    [`${RIGHT}input: { text: "{{ row.text + }}" }`, /Cannot read the expression/],
    [`${RIGHT}input: { text: "a {{ rows.text }}" }`, /Did you mean "row"/],
    [`${RIGHT}variants: { a: { graph: missing } }`, /no graph file/],
    [`${RIGHT}mock: nothing.yaml`, /no file/],
  ])("has one message for %s", async (keys, message) => {
    expect(await problems(withData(CSV, { keys }))).toEqual([expect.stringMatching(message)]);
  });

  test("may script a node that only one of its graphs has, and each graph gets its own input", async () => {
    const keys = `${RIGHT}mock: { other: [x] }\nvars: { tone: warm }\nvariants: { a: {}, b: { graph: b } }`;
    const other = "graph: 1\ninput: { category: string }\nnodes: { other: { type: code, run: ./x.ts } }";
    const file = withData(CSV, { keys, files: { "b.graph.yaml": other, "x.ts": "export default () => 1" } });
    const { rows, variants } = await readEvaluation(file);
    expect(variants.map(({ inputOf, vars }) => [inputOf(rows[0]), vars])).toEqual([
      [{ text: TEXTS[0] }, { tone: "warm" }],
      [{ category: "billing" }, {}],
    ]);
  });
});

describe("data", () => {
  const objects = TEXTS.map((text, at) => ({ text, category: LABELS[at] }));
  const semicolons = CSV.replace(/,(?=billing|bug|category)/g, ";").replace('"Refund, please"', TEXTS[0]);
  const tabs = semicolons.replaceAll(";", "\t");

  test.each([
    ["a byte-order mark", `\ufeff${CSV}`],
    ["CRLF", CSV.replaceAll("\n", "\r\n")],
    ["CR", CSV.replaceAll("\n", "\r")],
    ["semicolons", semicolons],
    ["sep=;", `\ufeffsep=;\r\n${semicolons}`],
    ["tabs", tabs, "rows.TSV"],
    ["Unicode text", Buffer.from(`\ufeff${tabs}`, "utf16le"), "rows.txt"],
    ["empty rows", `\n,\n${CSV.replace("billing\n", "billing\n\n,\n , \n")},,,\n`],
    ["a title", `Tickets, by month, 2030\n\n${CSV}`],
    ["a padded title", `Text;\nExported;today\n;\n${semicolons}`],
    ["another case", CSV.replace("text,category", " TEXT , Category")],
    ["spaces around labels", CSV.replaceAll(",bug", ", bug ")],
    ["empty last columns", CSV.replace(/(category|billing|bug)\n/g, "$1,,\n")],
    ["a repeated header", CSV.replace("billing\n", "billing\ntext,category\n")],
    ["JSON lines", `${objects.map((each) => JSON.stringify(each)).join("\r\n\r\n")}`, "rows.jsonl"],
    ["JSON", `\ufeff${JSON.stringify(objects, null, 2).replace('"text"', '"Text"')}`, "rows.json"],
    ["YAML", objects.map((each) => `- ${JSON.stringify(each)}\n`).join(""), "rows.yml"],
  ])("with %s gives the clean file's rows", async (_, content, name = "rows.csv") => {
    const file = withData(content, { name });
    expect(await inputs(file)).toEqual(TEXTS.map((text) => ({ text })));
    expect((await seen(file, { category: "bug" })).map((row) => row.category)).toEqual(LABELS);
  });

  test("with a space after each comma has none in its text", async () => {
    expect(await inputs(withData("category, text\nbug, a\nbug,  b"))).toEqual([
      { text: "a" },
      { text: " b" },
    ]);
  });

  test("with one column keeps its commas", async () => {
    const file = withData('Mail\ntext\nHi, you; all, three\n"a\nb"\n,,,\n', {
      keys: "scores: { a: { if: output.urgent } }",
    });
    expect(await inputs(file)).toEqual([{ text: "Hi, you; all, three" }, { text: "a\nb" }]);
  });

  test.each([
    [Buffer.from(CSV, "latin1"), /rows.csv:5 .*Windows-1252/],
    [Buffer.from(CSV, "utf16le"), /UTF-16/],
    [Buffer.from("PK\x03\x04"), /workbook/],
    ["text,category,Text\na,bug,b", /:1 Two columns are named "Text"/],
    [`${CSV}Hi, you,bug`, /:6 This row has 3 cells/],
    [`${CSV}"Hi,bug\nb,bug`, /:6 .*quote that is not closed/],
    ['text,category\n"Hi,bug\n"b",bug', /:2 .*quote that is not closed/],
    ["category,text\nbug,a\nbug\n", /:3 This row's input does not fit/],
    ["text,category\n", /no rows below the header/],
    ["", /no rows/],
    ["txet,category\ntext,bug", /no column "text".*row\.txet/],
    ['{"text":"a","category":"bug"}\n{"text":', /:2 This is not JSON/, "rows.jsonl"],
    ['{"text":12345678901234567890}', /more digits/, "rows.jsonl"],
    ['[\n{"text":"a"}\n{"text":"b"}]', /:3 This is not JSON: comma expected/, "rows.json"],
    ['{"rows":[]}', /a list of rows/, "rows.json"],
    ["- text: a\n- b", /:2 A row is an object/, "rows.yaml"],
    ["", /Save it as .csv/, "rows.xlsx"],
    [`text,category\n${"a,bug\n".repeat(100_001)}`, /more than 100000 rows/],
  ])(
    "that cannot be read is refused with the cause, case %#",
    async (content, message, name = "rows.csv") => {
      expect(await problems(withData(content, { name }))).toEqual([expect.stringMatching(message)]);
    },
  );

  const TYPED = {
    input: "{ id: string, n: number, ok: boolean, tags: [string], note?: string, size?: integer }",
  };
  const typed = (...rows) => withData(["id;n;ok;tags;note;size;category", ...rows].join("\n"), TYPED);

  test("takes the types of the graph's input", async () => {
    expect(
      await inputs(typed('007;007;TRUE;"[""a""]";;;bug', "1,5;1,5;no;[];x;3;bug", "a;1.234;0;[];;;bug")),
    ).toEqual([
      { id: "007", n: 7, ok: true, tags: ["a"] },
      { id: "1,5", n: 1.5, ok: false, tags: [], note: "x", size: 3 },
      { id: "a", n: 1234, ok: false, tags: [] },
    ]);
    const yaml = "- { text: 007, category: bug }\n- { text: 1.10, category: bug }";
    expect(await inputs(withData(yaml, { name: "rows.yaml" }))).toEqual([{ text: "007" }, { text: "1.10" }]);
  });

  test("that does not fit the input is reported by its line", async () => {
    const rows = [
      "a;1,234;no;[];;;bug",
      "a;;no;[];;;bug",
      "a;1;maybe;[];;;bug",
      "a;1;no;x, y;;;bug",
      "a;0x1F;no;[];;;bug",
    ];
    expect(await problems(typed(...rows))).toMatchInlineSnapshot(`
      [
        "rows.csv:2 The column "n" has "1,234" here, which may be 1.234 or 1234. Write 1,2340 or 1234.",
        "rows.csv:3 This row's input does not fit. "n" is missing.",
        "rows.csv:4 The column "ok" has "maybe" here, and must be true or false.",
        "rows.csv:5 The column "tags" has "x, y" here, and must be a list in JSON, such as ["a", "b"].",
        "rows.csv:6 The column "n" has "0x1F" here, and must be a number.",
      ]
    `);
  });

  test("with decimal commas leaves 1.500 in doubt, whatever its separator", async () => {
    const options = { input: "{ a: number, b: number }" };
    const rows = (a) => `a\tb\tcategory\n${a}\t1.500\tbug`;
    expect(await inputs(withData(rows("0.5"), options))).toEqual([{ a: 0.5, b: 1.5 }]);
    expect(await problems(withData(rows("0,5"), options))).toEqual([
      expect.stringMatching(/may be 1.5 or 1500/),
    ]);
  });

  test("with a slip in an optional field's column is refused", async () => {
    const file = withData("text,prioirty,category\na,1,bug", {
      input: "{ text: string, priority?: integer }",
    });
    expect(await problems(file)).toEqual([expect.stringMatching(/no column "priority"/)]);
  });

  test.each([
    ["output.count == row.x", "007", 7],
    ["row.x - output.count < 1", "1.5", 1.5],
    ["output.urgent == row.x", "TRUE", true],
    ["row.x", "no", false],
    ["output.reply == row.x", "007", "007"],
    ["output.category in row.x", '"[""bug""]"', ["bug"]],
    ["row.x in [1, 2]", "2", 2],
    ["output.count == row.x + row.x", "2", 2],
    ["output.count == (output.urgent ? row.x : 0)", "2", 2],
    ["[output.count] == [row.x]", "2", 2],
    ["output == {'count': row.x}", "2", 2],
    ["output.count == row.x || row.x == 'n/a'", "2", 2],
    ["output.count == row.x || row.x == 'n/a'", "n/a", "n/a"],
    ["!has(row.x) || output.count == row.x", "", null],
    ["row.x == '' || output.count == row.x", "", ""],
  ])("in %s reads the cell %j as %j", async (expression, cell, value) => {
    const file = withData(`text,x\na,${cell}`, {
      keys: `scores: { a: { if: ${JSON.stringify(expression)} } }`,
    });
    expect((await seen(file, { count: 1 }))[0].x).toEqual(value);
  });

  test("is compared as a number with an output whose type only the run shows", async () => {
    const files = {
      "triage.graph.yaml": "graph: 1\nnodes: { a: { type: code, run: ./x.ts } }",
      "x.ts": "export default () => 1",
    };
    const file = withData("task,n\na,03", { files, keys: "scores: { a: { if: output.n == row.n } }" });
    expect([await seen(file, { n: 3 }), await seen(file, { n: "03" })]).toMatchObject([
      [{ n: 3 }],
      [{ n: "03" }],
    ]);
    await expect(seen(file, { n: [3] })).rejects.toThrow(/must be a list/);
  });

  test("has its header found below a padded title when no column is named", async () => {
    const files = { "triage.graph.yaml": "graph: 1\ninput: {}\nnodes: { a: { type: output, value: 1 } }" };
    const file = withData("Title,,\na,b,c\n1,2,3", { files, keys: "scores: { a: { if: output / 2 } }" });
    expect(await seen(file)).toEqual([{ a: "1", b: "2", c: "3" }]);
  });

  test("with a label that cannot be compared is refused", async () => {
    const file = withData("text,n\na,3\nb,three", { keys: "scores: { a: { if: output.count == row.n } }" });
    expect(await problems(file)).toEqual([
      'rows.csv:3 The column "n" has "three" here, and must be a number.',
    ]);
  });

  test("with an empty label leaves that row out, and says so", async () => {
    const { rows, unlabelled, diagnostics } = await readEvaluation(
      withData("text,category\na,\nb,Bug\nc, \nd"),
    );
    expect([rows.map(({ index, line }) => [index, line]), unlabelled]).toEqual([[[0, 3]], 3]);
    expect(diagnostics.map(brief)).toMatchInlineSnapshot(`
      [
        "rows.csv:2 3 rows are left out for an empty "category": lines 2, 4 and 5. Fill it in. If empty is an answer, test for it in the score with has(row.category).",
        "rows.csv:3 The graph never gives "Bug", which "category" has here. Did you mean "bug"?",
      ]
    `);
    expect(await problems(withData("text,category\na,"))).toEqual([
      expect.stringMatching(/1 row is left out/),
    ]);
  });

  test("gives a function each column in lower case too, and no unlabelled row", async () => {
    const options = { keys: "scores: { a: { run: ./x.ts } }", files: { "x.ts": "" } };
    const { rows } = await readEvaluation(withData("Text,Right Answer\na,b\nc,", options));
    expect(rows).toMatchObject([{ values: { text: "a", right_answer: "b", "Right Answer": "b" } }]);
  });
});

describe("adding a run", () => {
  async function added(content, given, options: Parameters<typeof withData>[1] = {}) {
    const file = withData(content, options);
    const store = memoryStore();
    const runtime = createRuntime({ store, mock: {} });
    const { id } = await runtime.run(join(dirname(file), "triage.graph.yaml"), given);
    const add = () => addRun([file], store, id, {});
    return { file, add, bytes: () => readFileSync(join(dirname(file), options.name ?? "rows.csv")) };
  }
  const text = '=1+1; "a", b\n# c: d';
  const unlabelled = "scores: { a: { if: output.urgent } }";

  test.each([
    ["rows.csv", "\ufeffTitle\r\nCategory;Text\r\nbug;a", '\r\n;"\'=1+1; ""a"", b\r\n# c: d"\r\n'],
    ["rows.csv", "text\na, b\n", '"\'=1+1; ""a"", b\n# c: d"\n'],
    ["rows.jsonl", '{"text":"a","category":"bug"}', `\n${JSON.stringify({ text, category: null })}\n`],
    [
      "rows.yaml",
      "# Mine\n  - text: a # one\n    category: bug\n",
      `  - text: ${JSON.stringify(text)}\n    category:\n`,
    ],
  ])("appends to %s in its own form, once, and reads the same text back", async (name, before, ending) => {
    const { file, add, bytes } = await added(before, { text }, { name, keys: unlabelled });
    const first = await add();
    expect(await add()).toMatchObject({ added: false, line: first.line });
    expect(bytes().toString()).toBe(before + ending);
    expect((await inputs(file)).at(-1)).toEqual({ text });
  });

  test.each([
    ["rows.json", '[\n  {"text": "a"}\n]\n', ["a"]],
    ["rows.json", "[]", []],
    ["rows.yaml", "[{ text: a }] # mine", ["a"]],
    ["rows.csv", "", []],
    ["rows.txt", Buffer.from("\ufefftext\tcategory\r\né\tbug\r\n", "utf16le"), ["é"]],
  ])("keeps the rows of %s, case %#", async (name, before, texts) => {
    const { file, add } = await added(before, { text: "'-é" }, { name, keys: unlabelled });
    await add();
    expect(await inputs(file)).toEqual([...texts, "'-é"].map((each) => ({ text: each })));
  });

  test("works back from the mapping, and leaves the label to fill in", async () => {
    const keys = `${RIGHT}input: { text: "{{ row.body }}", n: "{{ row.amount }}" }`;
    const options = { keys, input: "{ text: string, n: number }" };
    const { file, add, bytes } = await added(
      "amount;category;body\n1;bug;a\n",
      { text: "b", n: -1.234 },
      options,
    );
    expect(await add()).toMatchObject({ added: true, line: 3, empty: ["category"] });
    expect(bytes().toString()).toMatch(/\n-1,2340;;b\n$/);
    expect(await readEvaluation(file)).toMatchObject({ rows: [{ line: 2 }], unlabelled: 1 });
  });

  test.each([
    [`input: { text: "Hi {{ row.text }}" }`, /cannot be worked back/],
    [`input: { text: "{{ row.text }}", note: fixed }`, /same "note"/],
    ["", /same "note"/],
  ])("says why not with %j, and writes nothing", async (mapping, message) => {
    const options = { keys: RIGHT + mapping, input: "{ text: string, note?: string }" };
    const { add, bytes } = await added(CSV, { text: "b", note: "c" }, options);
    await expect(add()).rejects.toThrow(message);
    expect(bytes().toString()).toBe(CSV);
  });

  test("adds no credential", async () => {
    vi.stubEnv("SHOP_API_KEY", "made-up-key-123");
    onTestFinished(() => void vi.unstubAllEnvs());
    const given = { text: "It is made-up-key-123.", password: "made-up-word" };
    const { add, bytes } = await added("text,password,category\n", given, {
      input: "{ text: string, password: string }",
    });
    expect(await add()).toMatchObject({ hidden: true });
    expect(bytes().toString()).toBe(`text,password,category\nIt is \${SHOP_API_KEY}.,(hidden),\n`);
  });
});

describe("statistics", () => {
  let seed = 1;
  const random = () => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed / 2_147_483_647;
  };
  const coin = (chance) => () => Number(random() < chance);
  const share = (trials, holds) => Array.from({ length: trials }, holds).filter(Boolean).length / trials;
  const sample = (length, draw) => Array.from({ length }, draw);

  test.each([
    ["0 or 1, near 0.5", 0.48, coin(0.48)],
    ["0 or 1, near 0.95", 0.94, coin(0.94)],
    ["fractions", 2 / 3, () => Math.sqrt(random())],
    ["high fractions with a rare failure", 0.855, () => coin(0.95)() * (0.8 + 0.2 * random())],
  ])("intervals cover the truth for %s", (_, truth, draw) => {
    for (const rows of [10, 30, 200]) {
      const covered = share(300, () => {
        const { low, high } = meanInterval(sample(rows, draw));
        return low <= truth && truth <= high;
      });
      expect(covered, `${rows} rows`).toBeGreaterThan(0.91);
      if (rows === 200) expect(covered).toBeLessThan(0.985);
    }
  });

  test("an interval has a width, within 0 to 1", () => {
    expect(meanInterval(sample(10, () => 1))).toEqual({ mean: 1, low: expect.closeTo(0.6915, 3), high: 1 });
    expect(meanInterval(sample(10, () => 0))).toEqual({ mean: 0, low: 0, high: expect.closeTo(0.3085, 3) });
    // The quantiles of Beta(5.5, 5.5).
    expect(meanInterval(sample(10, (_, at) => at % 2))).toMatchObject({
      low: expect.closeTo(0.2235, 3),
      high: expect.closeTo(0.7765, 3),
    });
  });

  test("a difference needs six rows that all go one way, and is seldom found in noise", () => {
    const gain = (rows) =>
      pairedDifference(
        sample(50, () => 0),
        sample(50, (_, at) => Number(at < rows)),
      );
    expect(gain(5)).toMatchObject({ p: 2 / 2 ** 5, significant: false, low: 0 });
    expect(gain(6)).toMatchObject({ p: 2 / 2 ** 6, significant: true, mean: 0.12, better: 6, worse: 0 });
    for (const [rows, draw] of [
      [10, coin(0.5)],
      [30, coin(0.9)],
      [30, random],
      [500, coin(0.5)],
    ] as const)
      expect(
        share(200, () => pairedDifference(sample(rows, draw), sample(rows, draw)).significant),
      ).toBeLessThan(0.08);
  });
});
