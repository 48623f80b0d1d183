import { createRuntime, load, memoryStore } from "@graph/runtime";
import { expect, test } from "vitest";
import { calls, graph, onTestModel, provider, random, tool } from "./support.ts";

const GRAPHS = Number(process.env.RANDOM_GRAPHS ?? 25);

/** Chains, forks and loops of every kind of node that waits, fails or nests. No result depends on timing. */
function randomNodes(draw, depth) {
  const nodes = {};
  const count = { total: 1 };
  const asked = "{{ previous }}{{ visit }}";
  const leaves = [
    () => ({ type: "transform", value: "t{{ visit }}", pause: draw.pick([undefined, "before", "after"]) }),
    () => ({ type: "code", with: { steps: 2 }, max_turns: 3, tools: "free", writes: "total" }),
    () => ({ type: "code", with: { fail: true }, on_failure: "skip", retry: { count: 1, delay: 0.001 } }),
    () => ({
      type: "agent",
      prompt: asked,
      mode: "resident",
      tools: draw.pick([["free"], ["free", "gated"]]),
    }),
    () => ({ type: "agent", prompt: asked, output: { n: "integer" } }),
    () => ({ type: "human", form: { text: "string" } }),
    () => ({ type: "tool", tool: draw.pick(["free", "gated"]), with: { n: "{{ visit }}" } }),
  ];
  const work = () => {
    const kind = depth > 0 ? draw.below(6) : 5;
    if (kind === 0)
      return {
        type: "map",
        over: [1, 2],
        max_parallel: draw.pick([1, 2]),
        settle: draw() < 0.5,
        each: draw.pick(leaves)(),
      };
    if (kind === 1) return { type: "graph", share: "total", nodes: randomNodes(draw, depth - 1) };
    return { ...draw.pick(leaves)(), set: count };
  };
  const stages = 1 + draw.below(depth + 1);
  for (let stage = 0; stage < stages; stage++) {
    const [head, onward] = [`s${stage}`, stage + 1 < stages ? `s${stage + 1}` : []];
    const shape = draw.below(3);
    nodes[head] = { ...work(), next: shape === 0 ? onward : [`a${stage}`, `b${stage}`] };
    if (shape === 0) continue;
    for (const branch of "ab") nodes[branch + stage] = { ...work(), next: `g${stage}` };
    nodes[`g${stage}`] = {
      type: "gate",
      default: shape === 1 ? "again" : "on",
      max_visits: 1,
      on_exhausted: "on",
      next: { again: head, on: onward },
    };
  }
  return nodes;
}

/** A runtime on a new store, which lists the work that really runs. */
function world(draw) {
  const did = [];
  const jitter = async () => {
    for (let turns = draw.below(3); turns > 0; turns--) await new Promise(setImmediate);
  };
  const act = async (what, value) => {
    did.push(what);
    await jitter();
    return value;
  };
  const model = provider(({ messages, tools, output }) => {
    const last = messages.at(-1);
    if (output) return act("model", messages.length > 1 ? { n: messages[0].content.length } : "not JSON");
    return act(
      "model",
      last.role === "user"
        ? calls(...tools.map(({ name }) => [name, { n: messages.length }]))
        : `seen ${messages.length}`,
    );
  });
  const handler = async ({ steps, fail }, context) => {
    if (fail) throw new Error("always");
    const parts = await Promise.all(
      Array.from({ length: steps }, (_, at) =>
        context.step(`s${at}`, () => act(`${context.key}:step:s${at}#1`, at)),
      ),
    );
    context.update({ total: 10 });
    return [parts, await context.model("why?")];
  };
  const store = memoryStore();
  const runtime = createRuntime({
    store,
    providers: [model],
    tools: ["free", "gated"].map((name) => tool(name, ({ n }, { key }) => act(key, `${name} ${n}`))),
    handlers: Object.fromEntries(
      ["finally", ...[..."sab"].flatMap((letter) => [0, 1, 2].map((at) => letter + at))].map((id) => [
        id,
        handler,
      ]),
    ),
  });
  async function finish(result) {
    while (result.status === "paused") {
      const { id, kind, node } = draw.pick(result.waiting);
      result = await runtime.resume("r", {
        answers: { [id]: { human: node, approval: "approve", pause: {} }[kind] },
      });
    }
    const { status, output, results, visits, state } = result;
    return { status, output, results, visits, state };
  }
  return { store, runtime, did, finish };
}

test("a journal cut anywhere resumes to the same result, and repeats only the work in flight", async () => {
  const kinds = new Set();
  for (let seed = 0; seed < GRAPHS; seed++) {
    const draw = random(seed);
    const rest = {
      ...onTestModel,
      tools: { free: {}, gated: { approve: true } },
      state: { total: { type: "integer", reduce: "sum" } },
    };
    const last = { type: "code", with: { steps: 1 }, max_turns: 3, tools: "free", writes: "total" };
    const source = await load(graph(randomNodes(draw, 1), { ...rest, finally: seed % 2 ? last : undefined }));
    const whole = world(draw);
    const expected = await whole.finish(await whole.runtime.run(source, "go", { id: "r" }));
    expect(expected.status).toBe("ok");
    const journal = JSON.parse(JSON.stringify(await whole.runtime.events("r")));
    const isFinishedCall = ({ event }) => ["model_reply", "tool_result", "step"].includes(event);
    expect(whole.did).toHaveLength(journal.filter(isFinishedCall).length);

    for (let length = 1; length <= journal.length; length++) {
      const kept = journal.slice(0, length);
      kinds.add(kept.at(-1).event);
      const { store, runtime, did, finish } = world(draw);
      store.release(store.create(whole.store.get("r"), source.plan, kept));
      const where = `graph ${seed}, cut after ${length}`;
      expect(await finish(await runtime.resume("r", { answers: {} })), where).toEqual(expected);

      const finished = kept.filter(isFinishedCall);
      expect(did.length, where).toBe(whole.did.length - finished.length);
      expect(
        finished.filter(({ task, call }) => did.includes(`r:${task}:${call}`)),
        where,
      ).toEqual([]);
    }
  }
  const everyKind =
    "start result failure retry delay wake expand prompt model_call model_reply tool_call tool_result step wait answer run_pause run_resume control";
  expect([...kinds]).toEqual(expect.arrayContaining(everyKind.split(" ")));
}, 600_000);
