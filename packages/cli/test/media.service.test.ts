import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Folder } from "./support.ts";

const ECHO = `graph: 1
input: { files: [media] }
nodes:
  echo: { type: transform, value: "{{ input.files }}" }
`;

test("--out writes each file inside its folder, and replaces none", async () => {
  const folder = new Folder({ "g.graph.yaml": ECHO, "A.TXT": "a", "out/A.TXT": "mine", own: "own" });
  symlinkSync(join(folder.path, "own"), join(folder.path, "out/x.txt"));
  const named = (name, text) => `data:text/plain;name=${encodeURIComponent(name)},${text}`;
  const files = ["A.TXT", named("../x.txt", "x"), named(".env", "env"), named("x.txt", "y"), "A.TXT"];
  const run = () =>
    folder.graph("run", "g", "--input-json", JSON.stringify({ files }), "--out", "out", "--json");
  const paths = ["out/A-2.TXT", "out/x-2.txt", "out/env.txt", "out/x-3.txt"];
  for (const _ of ["first", "again"]) expect((await run()).json.files.map(({ path }) => path)).toEqual(paths);
  expect([...paths, "out/A.TXT", "own"].map((path) => folder.read(path)).join()).toBe("a,x,env,y,mine,own");
  expect(readdirSync(join(folder.path, "out"))).toHaveLength(6);
});

test("paths go in with an input, an answer and a signal, each in a process of its own", async () => {
  const folder = new Folder({
    "g.graph.yaml": `graph: 1
input: { first: media }
nodes:
  ask: { type: human, prompt: Next?, form: { second: media }, next: wait }
  wait: { type: receive, signal: last, output: { third: media }, next: join }
  join:
    type: command
    command: [cat, "{{ input.first }}", "{{ results.ask.second }}", "{{ results.wait.third }}"]
    output: media
`,
    "2.txt": "2",
    "3.txt": "3",
  });
  const missing = await folder.graph("run", "g", "-i", "1.txt");
  expect([missing.code, missing.stderr]).toEqual([2, expect.stringContaining('There is no file "1.txt"')]);
  const paused = await folder.shell("printf 1 | $GRAPH run g --input-file - --id r");
  expect(paused.stderr).toContain("second (a file's path)");
  await folder.graph("resume", "r", "--answer", "2.txt");
  const done = await folder.graph("send", "r", "last", '{"third":"3.txt"}');
  expect(done.stderr).toContain("resume r --out DIR");
  expect((await folder.graph("resume", "r", "--out", "out")).stderr).toContain("Wrote out/file.txt");
  expect(folder.read("out/file.txt")).toBe("123");
});

test("--out writes what a question shows, and --set takes paths", async () => {
  const folder = new Folder({
    "g.graph.yaml": `graph: 1
input: { draft: media, note: string }
state: { one: media, pages: { type: [{ scan: media }], reduce: append } }
nodes:
  ask: { type: human, prompt: "Is {{ input.draft }} good? {{ input.note }}", next: done }
  done: { type: output, value: "{{ state }}" }
`,
    "draft.txt": "draft",
    "1 a.txt": "1",
    "2.txt": "2",
  });
  const note = JSON.stringify({ id: `media_${"1".repeat(32)}`, mediaType: "a/b", name: "c", size: 1 });
  const input = JSON.stringify({ draft: "draft.txt", note });
  const paused = await folder.graph("run", "g", "--input-json", input, "--id", "r");
  expect(paused.stderr).toContain("resume r --out DIR");
  expect((await folder.graph("resume", "r", "--out", "asked")).code).toBe(3);
  expect(readdirSync(join(folder.path, "asked"))).toEqual(["draft.txt"]);
  const set = ["--set", "one=1 a.txt", "--set", 'pages={"scan":"2.txt"}'];
  await folder.graph("resume", "r", "--answer", "{}", ...set, "--out", "out");
  expect([folder.read("out/1 a.txt"), folder.read("out/2.txt")]).toEqual(["1", "2"]);
});

test("a mock script's $file is media for any node, whatever it declares", async () => {
  const folder = new Folder({
    "g.graph.yaml": `graph: 1
state: { kept: media }
nodes:
  all: { type: map, over: [a], each: { type: generate, make: image, prompt: a }, next: say }
  say: { type: generate, make: speech, prompt: a, next: keep }
  keep: { type: code, writes: [kept], next: done }
  done: { type: output, value: ["{{ results.all }}", "{{ results.say }}", "{{ state.kept }}"] }
`,
    "mocks/m.yaml": `all: [[{ $file: a.png }]]
say: { $file: b.mp3 }
keep: { $value: 1, $update: { kept: { $file: c.txt } } }
`,
    "mocks/a.png": "a",
    "mocks/b.mp3": "b",
    "mocks/c.txt": "c",
  });
  await folder.graph("run", "g", "-i", "go", "--mock", "mocks/m.yaml", "--out", "out");
  expect(["a.png", "say.mp3", "c.txt"].map((name) => folder.read(`out/${name}`))).toEqual(["a", "b", "c"]);
});
