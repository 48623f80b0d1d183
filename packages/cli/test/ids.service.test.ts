import { compileFile, write } from "@graph/codegen";
import { serveGraphs } from "@graph/mcp/server";
import { sqlite } from "@graph/plugin-sqlite";
import { createRuntime, load } from "@graph/runtime";
import { runTests, testFromRun } from "@graph/runtime/testing";
import { bounds, check, parseDocument, toMermaid } from "@graph/spec";
import { editSource } from "@graph/spec/edit";
import { expect, onTestFinished, test } from "vitest";
import { project } from "../../codegen/test/project.ts";
import { accept, connect } from "../../mcp/test/support.ts";
import { type Loose, serve } from "../../server/test/support.ts";
import { version1 } from "../../studio/src/design/dialects/version1.ts";

import { Folder } from "./support.ts";

// Whatever is done with an ordinary id must come out the same with one that every JavaScript object has.

const IDS = ["__proto__", "constructor", "toString", "hasOwnProperty"];
const ORDINARY = "qzx";

const graphOf = (id: string) => `graph: 1
name: ${id}
input: { ${id}: { type: string, format: ${id} }, more?: { type: { ${id}?: integer }, default: {} } }
output: { ${id}: any }
vars: { ${id}: 1 }
state:
  ${id}: { type: [string], reduce: append, scope: thread }
  merged: { type: object, reduce: merge }
models: { ${id}: { provider: test, model: ${id}, price: { input: 1, output: 1 } } }
tools: { ${id}: { input: { ${id}: string }, approve: args.${id} != "" } }
nodes:
  ${id}:
    type: agent
    model: ${id}
    tools: [${id}]
    prompt: "{{ input.${id} }} {{ vars.${id} + 1 }} {{ memory.${id} }} {{ size(state.${id}) }} {{ input.more.${id} }}"
    output: { ${id}: string }
    set: { ${id}: "{{ result.${id} }}", merged: { ${id}: { ${id}: "{{ visit }}" } } }
    remember: { key: ${id} }
    next: { ${id}: child, stop: done }
  child:
    type: graph
    share: [${id}]
    with: { ${id}: "{{ received.${id}.${id} }}" }
    nodes:
      ${id}: { type: code, with: { ${id}: "{{ input.${id} }}" }, output: { ${id}: string }, writes: [${id}] }
    next: ask
  ask:
    type: human
    prompt: "{{ results.child }}"
    form: { ${id}: ${id}|other }
    max_visits: 1
    on_exhausted: ${id}
    next: { ${id}: done, again: ${id} }
  done:
    type: output
    value: { ${id}: "{{ [results.${id}, results.ask.${id}, state.merged, state.merged.map(key, key), '${id}' in input.more] }}" }
`;

function codeOf(id: string) {
  const provider = {
    apiVersion: 1,
    name: "test",
    async *stream({ messages, tools }) {
      const isFirst = messages.length === 1;
      yield isFirst
        ? { type: "tool_call", id, name: tools[0].name, args: { [id]: id } }
        : { type: "text", text: JSON.stringify({ choice: id, [id]: messages[0].content }) };
      yield {
        type: "finish",
        reason: isFirst ? "tool_calls" : "stop",
        usage: { inputTokens: 1, outputTokens: 1 },
      };
    },
  };
  const handler = (args, { update }) => update({ [id]: "updated" }) ?? args;
  const tool = { name: id, description: "", input: { type: "object" }, run: (args) => args };
  return { providers: [provider], tools: [tool], handlers: { [id]: handler } } as Loose;
}

const mockOf = (id: string) => ({
  [id]: { choice: id, [id]: "mocked" },
  [`child/${id}`]: { $value: { [id]: "given" }, $update: { [id]: "updated" } },
});
const answerOf = (id: string) => ({ choice: id, [id]: id });

/** Gives what the ordinary id came to. */
async function expectSame(use: (id: string) => Promise<unknown>, ids = IDS): Promise<Loose> {
  const [ordinary, ...others] = await Promise.all([ORDINARY, ...ids].map(use));
  for (const [at, id] of ids.entries())
    expect(JSON.stringify(others[at], null, 1).replaceAll(id, ORDINARY), id).toBe(
      JSON.stringify(ordinary, null, 1),
    );
  return ordinary;
}

test("in a run that is resumed from SQLite, on a thread, and in the test that is made of it", async () => {
  const { results, report } = await expectSame(async (id) => {
    const folder = new Folder({ "a.graph.yaml": graphOf(id) });
    const [file, results] = [`${folder.path}/a.graph.yaml`, []];
    const withStore = async (use) => {
      const store = sqlite(`${folder.path}/runs.db`);
      const runtime = createRuntime({ ...codeOf(id), store });
      return use(runtime, store).finally(() => runtime.close());
    };
    for (const run of [id, "second"]) {
      const options = { id: run, thread: id, namespace: id, vars: { [id]: 2 } };
      results.push(await withStore((runtime) => runtime.run(file, { [id]: "in" }, options)));
      for (const given of [{ answer: "approve", set: { [id]: ["set"] } }, { answer: answerOf(id) }])
        results.push(await withStore((runtime) => runtime.resume(run, given)));
    }
    results.push(await withStore((runtime) => runtime.fork(id, { from: "child", id: "fork" })));
    const made = await withStore((_, store) => testFromRun(store, id));
    return { results, report: made.problems };
  });
  expect(results[5].output.qzx[0].qzx).toContain('in 3 {"');
  expect(report).toEqual([]);
});

test("in a test file, with its coverage", async () => {
  const report = await expectSame(async (id) => {
    const given = {
      input: { [id]: "in" },
      vars: { [id]: 2 },
      memory: { [id]: 5 },
      thread: { [id]: ["old"] },
    };
    const mock = {
      ...mockOf(id),
      [id]: [{ $tool_calls: [{ name: id, args: { [id]: id } }] }, mockOf(id)[id]],
    };
    const expected = {
      ...{ visits: { [id]: 1 }, results: { [id]: id }, calls: { [id]: [{ [id]: id }] } },
      ...{ state: { [id]: ["old", "mocked", "updated"] }, prompts: { [id]: "in 3 5 1" } },
    };
    const defaults = { ...given, mock, tools: { [id]: 1 }, answers: { [id]: "approve", ask: answerOf(id) } };
    const cases = {
      [id]: { expect: expected },
      wrong: { expect: { output: {}, memory: { [id]: {} }, state: { merged: { $contains: { [id]: 1 } } } } },
    };
    const folder = new Folder({ "a.graph.yaml": graphOf(id), "a.test.yaml": { defaults, cases } });
    const report = await runTests(folder.path, { ...codeOf(id), coverage: true });
    const steady = (key, value) =>
      /^(file|path|graph|column|length|sourceLine|.*[mM]s|seconds)$/.test(key) ? undefined : value;
    return JSON.parse(JSON.stringify(report, steady));
  });
  expect(JSON.stringify(report)).toMatch(/"passed".*"failed"/);
});

test("in bounds and diagrams, and in Studio's edits", async () => {
  const { edited } = await expectSame(async (id) => {
    const { plan, diagnostics } = await check(graphOf(id));
    const dialect = (text) => version1(parseDocument(text, "a.yaml").document.value as Loose);
    const change = (text, make) => editSource(text, make(dialect(text)).edits);
    const edited = [dialect(graphOf(id)).rename(graphOf(id), id, "renamed")];
    edited.push(dialect(edited[0]).rename(edited[0], "renamed", id));
    edited.push(change(edited[1], (each) => each.connect("child", id, "failure")));
    edited.push(change(edited[2], (each) => each.disconnect(JSON.stringify([id, "child", 0]))));
    edited.push(change(edited[3], (each) => each.remove(id)));
    edited.push(editSource(edited[4], [{ op: "set", path: ["nodes", id, "env", id], value: { [id]: 1 } }]));
    const drawn = toMermaid(plan).replaceAll("#95;", "_");
    return {
      warnings: diagnostics.length,
      most: bounds(plan),
      drawn,
      edges: dialect(edited[1]).diagram.edges,
      edited,
    };
  });
  expect(edited[1]).toBe(graphOf(ORDINARY));
});

test("in compiled code, which passes the type checker", async () => {
  const app = project({}, { isInstalled: true });
  const result = await expectSame(async (id) => {
    app.put({ [`${id}.graph.yaml`]: graphOf(id) });
    const compiled = await compileFile(app.at(`${id}.graph.yaml`), { out: app.at(`out/${id}`) });
    await write([compiled]);
    const { path } = compiled.files.find((file) => file.path.endsWith("/graph.ts"));
    const graph = Object.values(await import(app.at(`out/${id}/${path}`))).find((each: Loose) => each.plan);
    const runtime = createRuntime({ mock: mockOf(id) });
    await runtime.run(graph, { [id]: "in" }, { id });
    return (await runtime.resume(id, { answer: answerOf(id) })).output;
  });
  expect(result.qzx[1]).toBe("qzx");
  const compilerOptions = {
    strict: true,
    noEmit: true,
    module: "nodenext",
    skipLibCheck: true,
    types: ["node"],
  };
  app.put({ "tsconfig.json": JSON.stringify({ compilerOptions, include: ["out"] }) });
  expect(app.tool("tsc", [])).toEqual({ status: 0, output: "" });
});

test("over HTTP", async () => {
  const { output } = await expectSame(async (id) => {
    const { ok } = await serve({ [`${id}.graph.yaml`]: graphOf(id) }, { runtime: codeOf(id) });
    const start = { path: `${id}.graph.yaml`, id, thread: id, input: { [id]: "in" }, vars: { [id]: 2 } };
    await ok("POST api/runs", { ...start, mode: "mock", mock: mockOf(id) });
    const { output, state, results } = await ok(`POST api/runs/${id}/answer`, { answer: answerOf(id) });
    const { runs } = await ok(`GET api/runs?thread=${id}&graph=${id}`);
    return { output, state, results, listed: runs.length, model: (await ok(`GET v1/models/${id}`)).id };
  });
  expect(output.qzx[1]).toBe("qzx");
});

test.each(["2025", "2026"])("over MCP of %s", async (generation) => {
  const { result } = await expectSame(async (id) => {
    const runtime = createRuntime({ ...codeOf(id), mock: mockOf(id) });
    const { url, close } = await (await serveGraphs([await load(graphOf(id))], { runtime })).listen({
      token: false,
    });
    onTestFinished(close);
    const { tools, call } = await connect(generation, url, { person: () => accept(answerOf(id)) });
    const { structuredContent, isError, content } = await call(tools[0].name, { [id]: "in" });
    return { input: tools[0].inputSchema, result: isError ? content : structuredContent };
    // The SDK drops an argument named `__proto__` before a server sees it.
  }, IDS.slice(1));
  expect(result.qzx[1]).toBe("qzx");
});
