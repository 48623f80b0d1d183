import { graph } from "@graph/codegen/vite";
import { run } from "@graph/runtime";
import { build, createServer } from "vite";
import { expect, test, vi } from "vitest";
import { project } from "./project.ts";

const FILES = {
  "main.ts": 'export { default } from "./hello.graph.yaml";',
  "hello.graph.yaml":
    "graph: 1\nnodes:\n  greet: { type: code, next: child }\n  child: { type: graph, file: child.yaml }\n",
  "child.yaml": "graph: 1\nnodes:\n  say: { type: output, value: one }\n",
  "generated/hello/nodes/greet.ts": "export const greet = (): string => 'hi';",
};
const settings = (root: string) => ({
  root,
  configFile: false as const,
  logLevel: "silent" as const,
  plugins: [graph()],
});
const bundle = (root: string) =>
  build({ ...settings(root), build: { lib: { entry: "main.ts", formats: ["es"], fileName: "main" } } });

test("an import of a graph file gives the compiled graph, with the files that the command writes", async () => {
  const app = project({ ...FILES, "package.json": '{ "type": "module" }' });
  await bundle(app.root);
  const { default: built } = await import(app.at("dist/main.js"));
  expect(await run(built, "x")).toMatchObject({ output: "one", results: { greet: "hi" } });
  expect((await app.compile(["hello.graph.yaml"], { dryRun: true })).changes).toEqual([]);
});

test("a mistake fails the build at its line, in a child too", async () => {
  const app = project({ ...FILES, "child.yaml": "graph: 1\nnodes:\n  say: { type: outptu }\n" });
  const failure = await bundle(app.root).catch((error) => error);
  expect(failure.message).toContain("child.yaml:3:16: error");
  expect(failure.errors[0].loc).toMatchObject({ file: app.at("child.yaml"), line: 3 });
});

test("a renamed node is told of, since its code no longer runs", async () => {
  const app = project(FILES);
  await app.compile(["hello.graph.yaml"]);
  app.put({ "hello.graph.yaml": FILES["hello.graph.yaml"].replace("greet", "wave") });
  const warnings = [];
  const context = { addWatchFile() {}, warn: (message) => warnings.push(message) };
  await graph({ out: app.at("generated") }).load.call(context, app.at("hello.graph.yaml"));
  expect(warnings).toEqual([
    expect.stringContaining("wave.ts is a new stub"),
    expect.stringContaining("greet.ts is no longer used"),
  ]);
});

test("the dev server follows a change to a child", async () => {
  const app = project(FILES);
  const server = await createServer({ ...settings(app.root), server: { middlewareMode: true, ws: false } });
  try {
    const output = async () => (await run((await server.ssrLoadModule("/main.ts")).default, "x")).output;
    expect(await output()).toBe("one");
    app.put({ "child.yaml": FILES["child.yaml"].replace("one", "two") });
    await vi.waitFor(async () => expect(await output()).toBe("two"), { timeout: 20_000 });
  } finally {
    await server.close();
  }
});
