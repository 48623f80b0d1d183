import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { formats } from "@graph/formats/spec";
import { convert, formatDiagnostic } from "@graph/spec";
import { expect, test } from "vitest";
import { calls } from "../../../runtime/test/support.ts";
import { agent, conditional, MESSAGES, project, said, says } from "./support.ts";

const read = (path) => (existsSync(path) ? readFileSync(path, "utf8") : undefined);

/** Runs the original and what it converts to, in another folder. */
async function both(files, options?) {
  const original = await project(files, options).run("hi");
  const { root, file, runtime, requests } = project(files, options);
  const target = join(root, "out", "new.graph.yaml");
  const {
    yaml,
    files: others,
    lost,
    diagnostics,
  } = await convert(read(file), { file, read, formats, target });
  expect(diagnostics.map(formatDiagnostic)).toEqual([]);
  mkdirSync(join(root, "out"));
  for (const [path, text] of Object.entries({ [target]: yaml, ...others })) writeFileSync(path, text);
  const converted = await runtime.run(target, "hi");
  expect([original.error, converted.error]).toEqual([undefined, undefined]);
  return { original, converted, lost, requests };
}

test("a loop with a chain, a router and a fan_out gives the same state", async () => {
  const files = agent({
    fields: { question: "str", drafts: "int", parts: "List[str]", loud: "List[str]", answer: "str" },
    nodes: {
      draft: {
        code: "async (s, { chains }) => ({ drafts: (s.drafts ?? 0) + 1, answer: await chains.write.invoke(s.question) })",
        chains: ["write"],
      },
      split: `({ answer }) => ({ parts: answer.split(" ") })`,
      shout: "({ part }) => ({ loud: [part.toUpperCase()] })",
    },
    chains: { write: {} },
    edges: [
      "START draft",
      conditional("draft", "enough", { no: "draft", yes: "split" }),
      { type: "fan_out", start: "split", target: "shout", field: "parts", key: "part" },
    ],
    routers: { enough: `({ drafts }) => (drafts > 1 ? "yes" : "no")` },
  });
  const { original, converted, lost } = await both(files);
  expect(converted.output).toEqual({ ...original.output, loud: ["A", "REPLY"] });
  expect(lost.join("\n")).toContain('"draft": The run now fails once its loop has made 25 passes');
});

test("a supervisor becomes a gate, a child a file, and a tool loop an agent", async () => {
  const child = agent({
    name: "solver",
    fields: MESSAGES,
    nodes: {
      llm: {
        code: "async (s, { chains }) => ({ messages: [await chains.c.reply(s.messages)] })",
        chains: ["c"],
      },
    },
    chains: { c: { tools: ["shout"] } },
    tools: { shout: "({ query }) => query.toUpperCase()" },
    edges: ["START llm", { type: "tool_loop", start: "llm" }],
  });
  const files = agent({
    fields: { ...MESSAGES, next: "str" },
    graph: { memory: { type: "in_memory" } },
    nodes: { boss: { type: "supervisor" }, solver: { graphRef: "solver.yaml" }, wrap: says("wrapped") },
    edges: ["START boss", { type: "supervisor_route", start: "boss", routes_to: ["solver"], end: "wrap" }],
  });
  const { original, converted } = await both(
    { ...files, ...child },
    { replies: ["solver", calls(["shout", { query: "x" }]), "solved"] },
  );
  expect(said(converted).slice(-2)).toEqual(said(original).slice(-2));
  expect(converted.state.next).toBe("solver");
});

test("a conversation of any name, a chain's prompt and its variables are kept", async () => {
  const code = `async (s, { chains }) => ({ chat: [["ai", await chains.c.invoke({ tone: "dry", messages: s.chat })]] })`;
  const files = agent({
    fields: { chat: "List[BaseMessage]" },
    nodes: { talk: { code, chains: ["c"] } },
    chains: { c: { prompt: "c" } },
    edges: ["START talk END"],
  });
  const { original, converted, lost, requests } = await both({
    ...files,
    "templates/c.prompt": 'Be {tone}: {"a": {"b": 1}}',
  });
  expect(converted.output).toEqual(original.output);
  expect(requests).toMatchObject([
    { system: 'Be dry: {"a": {"b": 1}}', messages: [{ content: "user: hi" }] },
  ]);
  expect(lost.join()).not.toMatch(/rounds|goto|router/);
});

test("parallel nodes keep their pydantic defaults and their own reducer", async () => {
  const files = agent({
    fields: { question: "str", notes: "List[str]", seen: "List[int]" },
    graph: { state_type: "pydantic", reducers: { seen: "sorted" } },
    nodes: { left: "() => ({ seen: [3] })", right: `(s) => ({ notes: [...s.notes, "r"], seen: [2] })` },
    edges: ["START left END", "START right END"],
  });
  const reducers = "export const sorted = (all, more) => [...all, ...more].sort();";
  const { original, converted } = await both({ ...files, "agent_code/graphs/reducers.mjs": reducers });
  expect(original.output).toEqual({ question: "hi", notes: ["r"], seen: [2, 3] });
  expect(converted.output).toEqual(original.output);
});
