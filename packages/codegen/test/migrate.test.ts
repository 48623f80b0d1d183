import { existsSync } from "node:fs";
import { join } from "node:path";
import { compileFile } from "@graph/codegen";
import { readText } from "@graph/codegen/internal";
import { migrate } from "@graph/codegen/migrate";
import { expect, test } from "vitest";
import { agent, conditional, workspace } from "./langgraph/support.ts";
import { project } from "./project.ts";

const FIRST = {
  fields: { question: "str", score: "int", old: "str" },
  nodes: { a: {}, b: {} },
  edges: ["START a", conditional("a", "pick", ["b"])],
};
const GROWN = {
  fields: { ...FIRST.fields, tags: "List[str]" },
  nodes: { ...FIRST.nodes, c: {} },
  edges: [...FIRST.edges, conditional("b", "after", ["c"])],
};
const ROUTERS = "agent_code/routers/router.py";

async function compiled() {
  const project = workspace(agent(FIRST));
  await project.compile();
  const run = (options = {}) => migrate(project.text("agent.yaml"), { ...project.options, ...options });
  return { ...project, migrate: run };
}

test("each change has the files that define or name it, and nothing is written", async () => {
  const project = await compiled();
  project.edit(ROUTERS, (text) => text.replace('return "b"', 'return "b" if state["score"] else "END"'));
  project.redraw({
    fields: { question: "str", score: "float", tags: "list" },
    nodes: { a: {}, c: {} },
    edges: ["START a c"],
  });
  const state = "agent_code/graphs/state.py";
  expect((await project.migrate()).changes).toMatchObject([
    { subject: "field", name: "score", change: "retyped", from: "int", to: "float", files: [state, ROUTERS] },
    { subject: "field", name: "old", change: "removed", files: [state] },
    { subject: "field", name: "tags", change: "added" },
    { subject: "node", name: "b", change: "removed", files: ["agent_code/graphs/nodes/b.py", ROUTERS] },
    { subject: "node", name: "c", change: "added" },
  ]);
  expect(project.text(state)).not.toContain("tags");
  expect(existsSync(join(project.root, "agent_code/graphs/nodes/c.py"))).toBe(false);
});

test("a graph that has only grown is brought up to date, around what was written by hand", async () => {
  const project = await compiled();
  project.edit(ROUTERS, () => "def pick(state):\n    return 'b'");
  project.redraw(GROWN);
  expect(await project.migrate({ apply: true })).toMatchObject({ isCompiled: true });
  expect(project.text(ROUTERS)).toMatch(
    /import AgentState\ndef pick\(state\):\n {4}return 'b'\n\n\ndef after\(/,
  );
  expect(await project.compile()).toMatchObject({ changes: [], diagnostics: [] });
  expect(await project.migrate()).toMatchObject({ changes: [], additions: [] });
});

test.each([
  "from .mine import *\n",
  "from .mine import (\n    other,\n    mine as pick,\n)\n",
  "pick: Router = mine\n",
  "\uFEFFtry:\n    from .mine import pick\nexcept ImportError:\n    raise\n",
])("no stub hides a function that may come from %j", async (source) => {
  const project = await compiled();
  project.edit(ROUTERS, () => source);
  expect((await project.migrate()).additions).toEqual([]);
});

test("beside a removal, only the additions are applied", async () => {
  const project = await compiled();
  const wiring = project.text("agent_code/graphs/graph.py");
  project.redraw({ ...GROWN, fields: { score: "str", tags: "list" } });
  expect(await project.migrate({ apply: true })).toMatchObject({ isCompiled: false });
  expect(project.text("agent_code/graphs/state.py")).toMatch(/score: int\n {4}old: str\n {4}tags: list\n$/);
  expect(project.text("agent_code/graphs/nodes/c.py")).toContain("def c(");
  expect(project.text("agent_code/graphs/graph.py")).toBe(wiring);
});

test("a graph that was never compiled has nothing to be compared with", async () => {
  const { text, options } = workspace(agent(FIRST));
  await expect(migrate(text("agent.yaml"), options)).rejects.toThrow(/has not been compiled/);
});

const sharing = (...names: string[]): string => {
  const nodes = names.map((name, at) => {
    return `  n${at}: { type: code, run: "./generated/code.ts#${name}", next: [${names[at + 1] ? `n${at + 1}` : ""}] }\n`;
  });
  return `graph: 1\nnodes:\n${nodes.join("")}`;
};

test("a TypeScript file of the user's is warned of what it lacks, and gets it with the compile's options", async () => {
  const mine = "// Mine.\r\nconst two = 2;\r\nexport const one = (): number => two;\r\n";
  const compilerOptions = {
    strict: true,
    noEmit: true,
    module: "nodenext",
    allowImportingTsExtensions: true,
  };
  const app = project(
    {
      "a.graph.yaml": sharing("one"),
      "generated/code.ts": mine,
      "tsconfig.json": JSON.stringify({ compilerOptions }),
    },
    { isInstalled: true },
  );
  const chosen = { importExtension: "ts", entry: false, runtime: "@graph/runtime/bare" };
  await app.compile(["a.graph.yaml"], chosen);
  app.put({ "a.graph.yaml": sharing("one", "two", "default") });
  const [file, out] = [app.at("a.graph.yaml"), app.at("generated")];
  expect((await compileFile(file, { out })).diagnostics.map(({ message }) => message)).toEqual([
    expect.stringContaining("lacks the node two."),
    expect.stringContaining("lacks the node default."),
  ]);

  await migrate(app.text("a.graph.yaml"), { file, out, read: readText, apply: true });
  expect(app.text("generated/code.ts")).toMatch(/^\/\/ Mine.\r\nimport type .*types.ts";\r\nconst two = 2;/s);
  expect(app.tool("tsc", [])).toEqual({ status: 0, output: "" });
  expect((await app.compile(["a.graph.yaml"], chosen)).changes).toEqual([]);
  expect((await compileFile(file, { out })).diagnostics).toEqual([]);
});

test.each([
  'export * from "./mine.js";',
  'export {\n  mine as one,\n} from "./mine.js";',
  "export const { one } = handlers;",
  "export async function one() {}",
])("no TypeScript stub hides a function that may come from %j", async (source) => {
  const app = project({ "a.graph.yaml": sharing("one"), "generated/code.ts": source });
  expect((await compileFile(app.at("a.graph.yaml"), { out: app.at("generated") })).diagnostics).toEqual([]);
});

test("a Python name that is imported under another is still lacking", async () => {
  const project = await compiled();
  project.edit(ROUTERS, () => "from .mine import pick as other, picky\n");
  expect((await project.migrate()).additions).toMatchObject([{ path: ROUTERS }]);
});
