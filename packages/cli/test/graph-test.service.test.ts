import { JSDOM } from "jsdom";
import { expect, test } from "vitest";
import { commandsIn, eventually, Folder, graphOf } from "./support.ts";

const GRAPH = graphOf({
  pick: { type: "gate", prompt: "Which?", next: { left: "say", right: [] } },
  say: { type: "code", run: "./say.mjs#say" },
});
const FILES = {
  "x.graph.yaml": GRAPH,
  "say.mjs": 'export function say() { console.log("noise"); return "<a> & \\u001b[2J]]>"; }',
};

test("it prints a diff and the coverage, and exits by what went wrong", async () => {
  const folder = new Folder({
    ...FILES,
    "x.test.yaml": "- name: 'a \"<b>\"'\n  expect: { output: other }\n- name: fine\n",
  });
  const { code, stdout, stderr } = await folder.graph(
    "test",
    "--min-coverage",
    "80%",
    "--junit",
    "out/report.xml",
  );
  expect([code, stderr]).toEqual([1, "noise\nnoise\n"]);
  expect(stdout).toBe(`x.test.yaml
  FAIL  a "<b>"
        x.test.yaml:2:13: output differs (- expected, + actual).
          - other
          + "<a> & \\e[2J]]>"
  ok    fine

Coverage: 75% (3 of 4 nodes, choices and failure routes), below the minimum of 80%
    75%  x.graph.yaml
         not taken: choice "right" of pick

1 passed, 1 failed
`);
  const { document } = new JSDOM(folder.read("out/report.xml"), { contentType: "text/xml" }).window;
  const cases = [...document.querySelectorAll('testsuites[tests="3"][failures="2"] > testsuite > testcase')];
  expect(
    cases.map((each) => [each.getAttribute("name"), each.querySelector("failure")?.textContent]),
  ).toEqual([
    ['a "<b>"', expect.stringContaining("<a> & \\e[2J]]>")],
    ["fine", undefined],
    ["coverage", "The coverage is 75%, below 80%."],
  ]);

  const chosen = await folder.graph("test", "x", "--name", "FINE", "--json");
  expect(chosen).toMatchObject({
    code: 0,
    json: { ok: true, passed: 1, cases: [{ name: "fine", line: 3 }] },
  });
  folder.write("x.test.yaml", "mock: { pik: left }");
  expect(await folder.graph("test")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/x.test.yaml:1:9.*"pick"/),
  });
});

test("--from-run writes a test that passes, and overwrites nothing", async () => {
  const folder = new Folder({ ...FILES, "m.json": { pick: "right" } });
  await folder.graph("run", "x", "--mock", "m.json", "--id", "r");
  const [command = ""] = commandsIn((await folder.graph("test", "--from-run", "r")).stdout);
  expect(await folder.shell(command)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("ok    run r"),
  });
  folder.write("x.test.yaml", "mine");
  expect((await folder.graph("test", "--from-run", "r", "--out", "x.test.yaml")).code).toBe(2);
  expect(folder.read("x.test.yaml")).toBe("mine");
});

test("Ctrl-C stops the tests and a live command", async () => {
  const script = "fs.writeFileSync('pid', String(process.pid)); setInterval(() => {}, 1000)";
  const folder = new Folder({
    "x.graph.yaml": graphOf({ hang: { type: "command", command: [process.execPath, "-e", script] } }),
    "x.test.yaml": "live: hang",
  });
  const { child, ended } = folder.start("test");
  await eventually(() => expect(folder.read("pid")).not.toBe(""));
  child.kill("SIGINT");
  expect((await ended).code).toBe(130);
  await eventually(() => expect(() => process.kill(Number(folder.read("pid")), 0)).toThrow());
});

test("a skipped case is listed, and is neither checked, run nor counted as coverage", async () => {
  const folder = new Folder({
    ...FILES,
    "x.test.yaml": `
- { name: stale, skip: The <node> is gone, mock: { gone: left } }
- { name: wrong, skip: true, expect: { output: other } }
- { name: fine, skip: false, mock: { pick: right } }`,
    "x.all.test.yaml": "skip: later\ncases: [{ name: one }]",
  });
  const { code, stdout, stderr } = await folder.graph("test", "--coverage", "--junit", "report.xml");
  expect([code, stderr]).toEqual([0, ""]);
  expect(stdout).toContain("  skip  one (later)\n");
  expect(stdout).toContain("  skip  stale (The <node> is gone)\n  skip  wrong\n  ok    fine\n");
  expect(stdout).toMatch(/not taken: node say[\s\S]*\n1 passed, 3 skipped\n$/);
  const { document } = new JSDOM(folder.read("report.xml"), { contentType: "text/xml" }).window;
  const skipped = [...document.querySelectorAll('testsuites[skipped="3"][failures="0"] testcase > skipped')];
  expect(skipped.map((each) => each.getAttribute("message"))).toEqual(["later", "The <node> is gone", ""]);
});
