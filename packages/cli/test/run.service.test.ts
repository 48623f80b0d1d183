import { expect, test } from "vitest";
import { Folder, graphOf } from "./support.ts";

const echo = graphOf({ say: { type: "output", value: "{{ input.text }}" } }, { input: { text: "string" } });
const writer = graphOf({ write: { type: "agent", prompt: "Write." } });
const coded = (source: string) =>
  new Folder({ "g.json": graphOf({ work: { type: "code", run: "./work.mjs#work" } }), "work.mjs": source });

test("the result goes to stdout, plain progress to stderr, and the store ignores itself", async () => {
  const folder = new Folder({ "echo.graph.json": echo });
  const { code, stdout, stderr } = await folder.graph("run", "echo", "-i", "héllo");
  expect({ code, stdout }).toEqual({ code: 0, stdout: "héllo\n" });
  expect(stderr).toMatch(/^\[\d+\.\ds\] say: done$/m);
  expect(folder.read(".graph/.gitignore")).toBe("*\n");
});

test("input comes from a file, stdin or JSON, and a graph from GRAPH_PATH in .env", async () => {
  const folder = new Folder({
    "flows/echo.graph.json": echo,
    "in.txt": "\ufefffile",
    ".env": "\ufeffGRAPH_PATH=flows\r\n",
  });
  const { stdout, stderr } = await folder.shell(`
    $GRAPH run echo -q --input-file in.txt
    printf pipe | $GRAPH run echo -q --input-file -
    $GRAPH run echo -q --input-json '{"text":"json"}'`);
  expect({ stdout, stderr }).toEqual({ stdout: "file\npipe\njson\n", stderr: "" });
});

test("the real environment wins over .env", async () => {
  const folder = coded("export const work = () => [process.env.ONE, process.env.TWO];");
  folder.write(".env", "ONE=file\r\n# A comment\r\nexport TWO='from file'\r\n");
  folder.env.ONE = "real";
  expect((await folder.graph("run", "g.json")).json).toEqual(["real", "from file"]);
});

test("--var takes the type of the declared default", async () => {
  const vars = { version: "1", limit: 1, tags: [] };
  const folder = new Folder({
    "g.json": graphOf({ show: { type: "output", value: "{{ vars }}" } }, { vars }),
  });
  const given = await folder.graph(
    "run",
    "g.json",
    "--var",
    "version=1.10",
    "--var",
    "limit=5",
    "--var",
    'tags=["a=b"]',
  );
  expect(given.json).toEqual({ version: "1.10", limit: 5, tags: ["a=b"] });
  expect(await folder.graph("run", "g.json", "--var", "limit=many")).toMatchObject({ code: 2, stdout: "" });
});

test.each([
  [["nowhere"], "missing-file", "nowhere"],
  [["broken.yaml"], "invalid-graph", "broken.yaml:"],
  [["echo.json"], "invalid-input", "-i TEXT"],
  [["echo.json", "--input-json", "{"], "invalid-usage", "not JSON"],
  [["echo.json", "-i", "x", "--model", "opnai/gpt"], "unknown-provider", 'Did you mean "openai"'],
  [["echo.json", "-i", "x", "--model", "gpt"], "unknown-model", "provider/model"],
  [["draft-critiqe"], "missing-file", 'Did you mean "draft-critique"'],
  [["echo.json", "--nope"], "invalid-usage", "--nope"],
  [["echo.json", "-i", "x", "--mock", "mock.json"], "invalid-mock", "mock.json:3:3"],
  [["echo.json", "-i", "x", "--mock", "/dev/null"], "invalid-mock", "empty"],
  [["echo.json", "-i", "x", "--trace", "no/trace.json"], "unwritable-file", "no/trace.json"],
  [
    ["echo.json", "-i", "x", "--store", "mysql://me:secret@127.0.0.1/x"],
    "invalid-usage",
    "no store for mysql:// ",
  ],
  ...[" postgres://me:secret@127.0.0.1/x", "postgres:/me:secret@127.0.0.1", "user=me password=secret"].map(
    (store) => [["echo.json", "-i", "x", "--store", store], "invalid-usage", "Write it as postgres://"],
  ),
])("run %j is refused, and leaves no store", async (args, errorCode, words) => {
  const folder = new Folder({
    "echo.json": echo,
    "broken.yaml": "graph: [",
    "mock.json": '{\n  "a": [1]\n  "b": [2]\n}',
  });
  const { code, json, stderr } = await folder.graph("run", ...args, "--json");
  expect(json).toMatchObject({
    ok: false,
    error: { code: errorCode, message: expect.stringContaining(words) },
  });
  expect({ code, stderr, hasStore: folder.has(".graph") }).toEqual({ code: 2, stderr: "", hasStore: false });
});

test.each([
  ["mock.json", '\ufeff// Why\r\n{ "write": ["see http://x"], }\r\n'],
  ["mock.yaml", "\ufeff# Why\r\nwrite:\r\n  - see http://x\r\n"],
])("%s may have a BOM, CRLF and comments", async (name, text) => {
  const folder = new Folder({ "g.json": writer, [name]: text });
  expect((await folder.graph("run", "g.json", "--mock", name)).stdout).toBe("see http://x\n");
});

test("a failed run exits 1 with a plain message, and has a trace", async () => {
  const folder = coded('export function work() { throw new Error("No \\u001b[2Jluck."); }');
  const { code, stdout, stderr } = await folder.graph("run", "g.json", "--trace", "trace.json");
  expect({ code, stdout }).toEqual({ code: 1, stdout: "" });
  expect(stderr).toContain("error node-failed: No \\u001b[2Jluck.");
  expect(stderr).not.toMatch(/^\s+at /m);
  const trace = JSON.parse(folder.read("trace.json"));
  expect(trace).toMatchObject({ status: "failed", error: { node: "work" } });
  expect(trace.events.at(-1).event).toBe("run_end");
});

test("a handler's logs, stray rejection and leftover timer harm nothing", async () => {
  const folder = coded(`export async function work() {
    console.log("chatter");
    Promise.reject(new Error("stray"));
    setInterval(() => {}, 1000);
    await new Promise((resolve) => setTimeout(resolve, 20));
    return 7;
  }`);
  const { code, json, stderr } = await folder.graph("run", "g.json", "--json");
  expect({ code, output: json.output }).toEqual({ code: 0, output: 7 });
  expect(stderr).toMatch(/chatter[\s\S]*warning unhandled-rejection: .*stray/);
});

test.each([
  ["uncaught-exception", 'setTimeout(() => { throw new Error("late"); })', ".graph/runs.db"],
  ["stalled", "", "memory"],
])("a handler that can never finish ends the process: %s", async (errorCode, body, store) => {
  const folder = coded(`export const work = () => new Promise(() => { ${body} });`);
  const { code, json } = await folder.graph("run", "g.json", "--json", "--store", store);
  expect([code, json.error.code]).toEqual([1, errorCode]);
});

test("a large result reaches a slow reader whole, and a reader that leaves is no error", async () => {
  const folder = coded('export const work = () => "x".repeat(3e6);');
  const { stdout, stderr } = await folder.shell(`
    $GRAPH run g.json -q | (sleep 1; wc -c)
    ($GRAPH run g.json -q; echo "exit $?" >&2) | head -c 1`);
  expect({ stdout: stdout.trim(), stderr }).toEqual({ stdout: "3000001\nx", stderr: "exit 0\n" });
});

test("--stream prints text or JSON lines, and --cost a table", async () => {
  const folder = new Folder({ "g.json": writer, "mock.json": { write: ["Hello."], wirte: ["x"] } });
  const run = (...flags: string[]) =>
    folder.graph("run", "g.json", "--mock", "mock.json", "--stream", ...flags);
  const lines = async (...flags: string[]) =>
    (await run(...flags)).stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));

  const { stdout, stderr } = await run("tokens", "--cost");
  expect(stdout).toBe("Hello.\n");
  expect(stderr).toMatch(/^write +1 +2 +2 +\$0.00$/m);
  expect(stderr).toContain("warning unknown-node");
  const end = { event: "end", result: { output: "Hello." } };
  expect(await lines("tokens", "--json")).toMatchObject([
    { event: "token", node: "write", text: "Hello." },
    end,
  ]);
  const events = await lines("events");
  expect(events.map(({ event }) => event)).toEqual(expect.arrayContaining(["run_start", "token", "done"]));
  expect(events.at(-1)).toMatchObject(end);
});

test("--dry-run runs no code", async () => {
  const folder = coded('throw new Error("It was loaded.");');
  expect(await folder.graph("run", "g.json", "--dry-run")).toMatchObject({ code: 0, stdout: "(work)\n" });
});

test("a graph's first warnings take a line each, and the rest are counted", async () => {
  const vars = { a: 1, b: 1, c: 1, d: 1, e: 1 };
  const folder = new Folder({ "g.json": graphOf({ say: { type: "output", value: "Hi" } }, { vars }) });
  const { code, stderr } = await folder.graph("run", "g.json", "--quiet");
  expect(code).toBe(0);
  expect(stderr).toMatch(
    /^(g.json:\d+:\d+: warning unused-var: .*\n){3}And 2 more warnings. See them all: .*validate g.json\n$/,
  );
});

test("a warning that can change a result is never counted in place of being shown", async () => {
  const names = ["a", "b", "c", "d", "e"];
  const folder = new Folder({
    "g.yaml": {
      graph: { state_fields: { question: "str" } },
      nodes: Object.fromEntries(names.map((name) => [name, {}])),
      edges: names.map((end) => ({ type: "standard", start: "START", end })),
      chains: Object.fromEntries(names.map((name) => [name, { prompt: name }])),
    },
  });
  const { stderr } = await folder.graph("run", "g.yaml", "--dry-run", "--quiet");
  expect(stderr.match(/A default prompt is used/g)).toHaveLength(5);
  expect(stderr).toContain("And 2 more warnings");
});

test("a failed command is quoted from both ends, and is not also called aborted", async () => {
  const script = "console.error('cause' + '-'.repeat(2000) + 'ending'); process.exitCode = 2";
  const nodes = { a: { type: "command", command: [process.execPath, "-e", script] } };
  const folder = new Folder({ "g.json": { graph: 1, input: {}, nodes } });
  const { stderr } = await folder.graph("run", "g.json", "--store", "memory");
  expect(stderr).toMatch(/command-failed: .* code 2: cause-+\n…\n-+ending\n/);
  expect(stderr).not.toContain("aborted");
});
