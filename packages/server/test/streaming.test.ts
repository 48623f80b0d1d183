import { setImmediate } from "node:timers/promises";
import type { Provider } from "@graph/runtime";
import { expect, test } from "vitest";
import { random } from "../../runtime/test/support.ts";
import { graphOf, type Loose, type Served, serve, write } from "./support.ts";

/**
 * It thinks, and says "<", its prompt and ">" as three tokens. Given a tool it calls that first, with a lead-in, and
 * the model `flaky` breaks off its first reply.
 */
function model(): Provider {
  let hasFailed = false;
  return {
    apiVersion: 1,
    name: "test",
    async *stream({ model, messages, tools }) {
      const usage = { inputTokens: 1, outputTokens: 1 };
      // As over a network. A client that joins in the middle of a reply gets its tokens so far as one.
      await setImmediate();
      yield { type: "reasoning", text: "A thought." };
      if (model === "flaky" && !hasFailed) {
        hasFailed = true;
        yield { type: "text", text: "A false start." };
        throw new Error("Cut off.");
      }
      if (tools[0] && messages.length === 1) {
        yield { type: "text", text: "A lead-in." };
        yield { type: "tool_call", id: "1", name: tools[0].name, args: {} };
        return yield { type: "finish", reason: "tool_calls", usage };
      }
      for (const text of ["<", String((messages[0] as Loose).content), ">"]) yield { type: "text", text };
      yield { type: "finish", reason: "stop", usage };
    },
  };
}

const LOOK = { name: "look", description: "Looks.", input: { type: "object" }, run: () => "Seen." };
const serving = (files: Record<string, object | string>): Promise<Served> =>
  serve(files, { runtime: { providers: [model()], tools: [LOOK] } });

/** The text of each delta, whatever its field, and whether the stream ended in an error. */
async function chat(
  { send }: Served,
  id: string,
): Promise<{ pieces: string[]; run: string; failed: boolean }> {
  const asked = { model: id, stream: true, messages: [{ role: "user", content: "hi" }] };
  const { status, body, headers } = await send("POST v1/chat/completions", asked);
  expect(status, JSON.stringify(body)).toBe(200);
  const chunks = [...body.matchAll(/^data: (\{.*)$/gm)].map(([, data]) => JSON.parse(data));
  const pieces = chunks.flatMap(({ choices }) => {
    const { role: _, ...texts } = choices?.[0].delta ?? {};
    return Object.values<string>(texts).filter(Boolean);
  });
  return { pieces, run: headers.get("x-run-id") as string, failed: chunks.some(({ error }) => error) };
}

const say = (prompt: string, next?: unknown, rest: object = {}): object => ({
  type: "agent",
  model: "test/any",
  prompt,
  next,
  ...rest,
});
const out = (value?: unknown, rest: object = {}): object => ({ type: "output", value, ...rest });
const step = (next: unknown): object => ({ type: "transform", value: "x", next });
const gate = (word: string, yes: unknown, no: unknown): object => ({
  type: "gate",
  rules: [{ contains: word, choice: "found" }],
  default: "absent",
  next: { found: yes, absent: no },
});
const taking = (nodes: object, rest: object = {}): object =>
  graphOf(nodes, { input: { text: "string" }, ...rest });

const LIVE = ["<", "a", ">"];
const WHOLE = ["<a>"];

test.each<[string, object, string[], object?]>([
  [
    "a draft that a gate blocks",
    { a: say("a", "g"), g: gate("a", "no", "ok"), no: out("Blocked."), ok: out("{{ results.a }}") },
    ["Blocked."],
  ],
  [
    "a draft that a gate lets through",
    { a: say("a", "g"), g: gate("z", "no", "ok"), no: out("Blocked."), ok: out("{{ results.a }}") },
    WHOLE,
  ],
  [
    "a draft that a gate beside it blocks",
    { no: out("Blocked."), a: say("a", "ok"), ok: out(), s: step("g"), g: gate("x", "no", []) },
    ["Blocked."],
    { start: ["a", "s"] },
  ],
  [
    "a child's answer that its parent blocks",
    { c: { type: "graph", nodes: { a: say("a") }, next: "g" }, g: gate("a", "no", []), no: out("Blocked.") },
    ["Blocked."],
  ],
  ["an agent with a tool", { a: say("a", undefined, { tools: ["look"] }) }, WHOLE, { tools: { look: {} } }],
  ["an agent that is tried again", { a: say("a", undefined, { model: "test/flaky", retry: 1 }) }, WHOLE],
  [
    "an agent with another model to fall back on",
    { a: say("a", undefined, { model: "test/flaky", fallback_models: ["test/any"] }) },
    WHOLE,
  ],
  [
    "an agent with a failure route",
    { a: say("a", "ok", { model: "test/flaky", on_failure: { next: "no" } }), ok: out(), no: out("Sorry.") },
    ["Sorry."],
  ],
  ["an agent whose result is not the output", { a: say("a"), s: step("a") }, ["x"], { start: "s" }],
  [
    "a reply inside a reply",
    {
      c: { type: "graph", nodes: { a: say("a", "o"), o: out({ reply: "{{ previous }}" }) }, next: "o" },
      o: out({ reply: "{{ previous }}" }),
    },
    ['{"reply":{"reply":"<a>"}}'],
  ],
  [
    "an agent that each pass of a loop reaches",
    {
      h: step(["p", "q", "b"]),
      p: step("j"),
      q: step("j"),
      b: { ...gate("z", [], "h"), on_exhausted: "found", max_visits: 1 },
      j: { ...gate("x", "a", "h"), source: "x", on_exhausted: "found" },
      a: say("{{ visit }}"),
    },
    ["<2>"],
  ],
  [
    "a draft that an output's condition blocks",
    { a: say("a", ["o"]), o: out(undefined, { when: "previous != '<a>'", next: "no" }), no: out("Blocked.") },
    ["Blocked."],
  ],
  ["an agent that is not public", { a: say("a", undefined, { public: false }) }, WHOLE],
  [
    "a child that is not public",
    { c: { type: "graph", public: false, nodes: { a: say("a", undefined, { public: true }) } } },
    WHOLE,
  ],
  [
    "an agent that may hand over",
    { a: say("a", { b: "b", said: "o" }, { handoff: true, default: "said" }), b: say("b", "o"), o: out() },
    ["<", "b", ">"],
  ],
  ["an agent after a draft", { d: say("d", "a"), a: say("a", "o"), o: out() }, LIVE],
  ["an agent that a gate chooses", { s: step("g"), g: gate("x", "a", "b"), a: say("a"), b: say("b") }, LIVE],
  [
    "one of two agents before one output",
    { s: step("g"), g: gate("x", "a", "b"), a: say("a", "o"), b: say("b", "o"), o: out() },
    LIVE,
  ],
  [
    "an agent that joins two drafts",
    { s: step(["b", "c"]), b: say("b", "a"), c: say("c", "a"), a: say("a", "o"), o: out() },
    LIVE,
  ],
  [
    "an agent after a loop",
    { d: say("d", "g"), g: { ...gate("z", "a", "d"), on_exhausted: "found" }, a: say("a") },
    LIVE,
  ],
  [
    "an agent in a typed field",
    { a: say("a", "o"), o: out({ reply: "{{ previous }}" }) },
    LIVE,
    { output: { reply: "string" } },
  ],
])("of %s, a client gets the answer and nothing else", async (_, nodes, expected, rest) => {
  const served = await serving({ "g.graph.json": taking(nodes, rest) });
  expect(await chat(served, "g")).toMatchObject({ pieces: expected, failed: false });
});

test.each<[string, object, string, object?]>([
  [
    "before a gate",
    { a: say("a", "g", { public: true }), g: gate("a", "no", []), no: out("Blocked.") },
    "<|a|>|\n\nBlocked.",
  ],
  [
    "with a tool",
    { a: say("a", undefined, { tools: ["look"], public: true }) },
    "A lead-in.|\n\n<|a|>",
    { tools: { look: {} } },
  ],
  [
    "that is tried again",
    { a: say("a", undefined, { model: "test/flaky", retry: 1, public: true }) },
    "A false start.|\n\n<|a|>",
  ],
  [
    "in a public child",
    {
      c: { type: "graph", public: true, nodes: { d: say("d", "a"), a: say("a") }, next: "o" },
      o: out("Done."),
    },
    "<|a|>|\n\nDone.",
  ],
])("a public agent %s is streamed, and the answer comes last", async (_, nodes, expected, rest) => {
  const served = await serving({ "g.graph.json": taking(nodes, rest) });
  expect(await chat(served, "g")).toMatchObject({ pieces: expected.split("|"), failed: false });
});

test("public replies that come at once are not interleaved", async () => {
  const each = say("{{ item }}");
  const nodes = { m: { type: "map", over: ["a", "b", "c"], each, public: true, next: "o" }, o: out("Done.") };
  const { pieces } = await chat(await serving({ "g.graph.json": taking(nodes) }), "g");
  expect(pieces.join("").split("\n\n").sort()).toEqual(["<a>", "<b>", "<c>", "Done."]);
});

test.each<[string, object, object?]>([
  ["a pause after the agent", { a: say("a", "o", { pause: "after" }), o: out() }],
  ["a pause before the output", { a: say("a", "o"), o: out(undefined, { pause: "before" }) }],
  [
    "a person",
    { a: say("a", "h"), h: { type: "human", prompt: "Send it?", next: "o" }, o: out("{{ results.a }}") },
  ],
  [
    "the output's schema",
    { a: say("a", "o"), o: out({ reply: "{{ previous }}" }) },
    { output: { reply: "yes|no" } },
  ],
  [
    "a branch that fails",
    { a: say("a", "o"), o: out(), b: say("b", "no"), no: { type: "output", fail: "No." } },
    { start: ["a", "b"] },
  ],
])("text that is held back by %s does not reach a client", async (_, nodes, rest) => {
  const served = await serving({ "g.graph.json": taking(nodes, rest) });
  expect(await chat(served, "g")).toMatchObject({ pieces: [], failed: true });
});

/** Forks, gates, joins and bounded loops that lead forward to agents and outputs, in any order in the file. */
function randomGraph(seed: number): object {
  const next = random(seed);
  const { below } = next;
  const [inner, ends] = [2 + below(6), below(3)];
  const later = (at: number): string[] =>
    at + 1 === inner + ends ? [] : [`n${at + 1 + below(Math.min(3, inner + ends - at - 1))}`];
  const onward = (at: number): string[] => [...new Set([...later(at), ...(below(3) === 0 ? later(at) : [])])];
  const nodeAt = (at: number): object => {
    if (at >= inner) return out(below(4) === 0 ? `Fixed ${at}.` : undefined);
    if (below(3) > 0) return say(`n${at} {{ visit }}`, onward(at));
    const again = below(2) === 0 ? [`n${below(at + 1)}`] : [];
    const other = [...new Set([...again, ...(again.length > 0 && below(2) === 0 ? [] : onward(at))])];
    return { ...gate(`${below(inner)}`, onward(at), other), on_exhausted: "found", max_visits: 2 };
  };
  const all = Array.from({ length: inner + ends }, (_, at) => ({
    place: next(),
    id: `n${at}`,
    node: nodeAt(at),
  }));
  const reached = new Set(["n0"]);
  for (const id of reached) {
    const { next = [] }: Loose = all[Number(id.slice(1))]?.node ?? {};
    for (const to of Object.values<string>(next).flat()) reached.add(to);
  }
  const nodes = all.filter(({ id }) => reached.has(id));
  const ordered = below(2) === 0 ? nodes : nodes.sort((a, b) => a.place - b.place);
  return taking(Object.fromEntries(ordered.map(({ id, node }) => [id, node])), { start: "n0" });
}

test("on random graphs, what is streamed is exactly the answer", { timeout: 600_000 }, async () => {
  const count = Number(process.env.RANDOM_GRAPHS ?? 150);
  const served = await serving({});
  const seen = { live: 0, whole: 0 };
  for (let seed = 1; seed <= count; seed++) {
    const graph = randomGraph(seed);
    write(served.dir, { [`${seed}.graph.json`]: graph });
    const { pieces, run } = await chat(served, `${seed}`);
    const { answer = "" } = await served.ok(`GET api/runs/${run}`);
    expect(pieces.join(""), `Seed ${seed}: ${JSON.stringify(graph)}`).toBe(answer);
    seen[pieces.length > 1 ? "live" : "whole"]++;
  }
  expect(Math.min(seen.live, seen.whole)).toBeGreaterThan(count / 15);
});
