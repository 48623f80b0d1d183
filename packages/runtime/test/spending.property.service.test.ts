import { ProviderError, run } from "@graph/runtime";
import { bounds, check } from "@graph/spec";
import { expect, test } from "vitest";
import { graph, random, tool } from "./support.ts";

const GRAPHS = Number(process.env.RANDOM_GRAPHS ?? 80);
const RUNS = Number(process.env.RANDOM_RUNS ?? 6);
const FIRST = Number(process.env.FIRST_SEED ?? 0);
const MAX_TOKENS = 60;
const TOP = {
  models: {
    cheap: { model: "test/cheap", price: { input: 1, output: 4 } },
    dear: { model: "test/dear", price: { input: 7, output: 9 } },
  },
  tools: { look: {} },
  defaults: { model: "cheap", max_tokens: MAX_TOKENS, max_input_chars: 200 },
};

/** Workflows as people write them: sequences of agents, loops, choices, forks, maps and children. */
function workflow(draw, depth = 0) {
  const nodes = {};
  const add = (node) => {
    const id = `n${Object.keys(nodes).length}`;
    nodes[id] = node;
    return id;
  };
  const maybe = (chance, keys) => (draw() < chance ? keys : {});
  const asking = () => ({
    prompt: "{{ input.task }} {{ previous }}",
    repairs: draw.below(3),
    ...maybe(0.3, { retry: 1 }),
    ...maybe(0.2, { fallback_models: ["dear"] }),
    ...maybe(0.2, { mode: "resident" }),
  });
  const agent = () => ({
    type: "agent",
    ...asking(),
    on_failure: "skip",
    ...maybe(0.4, { output: { note: "string" } }),
    ...maybe(0.1, { tools: ["look"], max_turns: 3 }),
  });
  const child = () => ({ type: "graph", nodes: workflow(draw, depth + 1), ...maybe(0.2, { retry: 1 }) });

  /** Adds a part after the nodes whose lists of targets are `open`, and gives its own open lists. */
  function part(open, room) {
    const link = (node) => {
      const id = add(node);
      for (const targets of open) targets.push(id);
      return id;
    };
    const [next, other] = [[], []];
    const kind = room === 0 ? 0 : draw.below(depth > 0 ? 4 : 6);
    if (kind === 1) {
      const body = [];
      const head = link({ ...agent(), next: body });
      open = part([body], room - 1);
      const choices = { again: head, done: next };
      link({
        type: "gate",
        ...asking(),
        fallback: "again",
        max_visits: 1 + draw.below(3),
        on_exhausted: "done",
        next: choices,
      });
    } else if (kind === 2) {
      link({ type: "gate", ...asking(), fallback: "left", next: { left: next, right: other } });
      return [...part([next], room - 1), ...part([other], room - 1)];
    } else if (kind === 3) {
      link({ ...agent(), next });
      return [...part([next], room - 1), ...part([next], room - 1)];
    } else if (kind === 4) link({ ...child(), next });
    else if (kind === 5)
      link({
        type: "map",
        over: "{{ range(3) }}",
        max_items: 3,
        each: draw() < 0.5 ? agent() : child(),
        next,
      });
    else link({ ...agent(), next });
    return [next];
  }
  part(part([], 2 - depth), 1 - depth);
  return nodes;
}

/** It bills a token for each byte, fills its answers, and fails, rambles or calls tools as often as it is `wayward`. */
function spendthrift(draw, wayward) {
  return {
    apiVersion: 1,
    name: "test",
    async *stream({ system = "", messages, tools, output }) {
      const inputTokens = Buffer.byteLength(
        system + messages.map(({ content }) => content).join("") + JSON.stringify(output ?? ""),
      );
      const finish = (reason) => ({
        type: "finish",
        reason,
        usage: { inputTokens, outputTokens: MAX_TOKENS },
      });
      for (let ticks = draw.below(4); ticks > 0; ticks--) await new Promise(setImmediate);
      if (draw() < wayward / 10) throw new ProviderError("model-failed", "Down.");
      if (draw() < wayward / 3) return yield finish("length");
      if (draw() < (tools.length > 0 ? wayward : wayward / 10)) {
        yield { type: "tool_call", id: "c", name: "look", args: {} };
        return yield finish("tool_calls");
      }
      const choices = output?.properties.choice?.enum;
      const answer = choices
        ? { choice: choices.includes("again") ? "again" : draw.pick(choices) }
        : { note: "𝒳".repeat(50) };
      yield {
        type: "text",
        text: output && draw() >= wayward ? JSON.stringify(answer) : "𝒳".repeat(MAX_TOKENS),
      };
      yield finish("stop");
    },
  };
}

test("no run makes more calls, or spends more tokens or dollars, than its bounds", async () => {
  const closest = { modelCalls: [], tokens: [], cost: [] };
  for (let seed = FIRST; seed < FIRST + GRAPHS; seed++) {
    const draw = random(seed);
    const { plan, diagnostics } = await check(graph(workflow(draw), TOP));
    expect(
      diagnostics.filter(({ severity }) => severity === "error"),
      `graph ${seed}`,
    ).toEqual([]);
    const most = bounds(plan);
    const worst = { modelCalls: 0, tokens: 0, cost: 0 };
    for (let at = 1; at <= RUNS; at++) {
      const options = { providers: [spendthrift(draw, at / RUNS)], tools: [tool("look", () => "seen")] };
      const { usage, visits, status } = await run({ plan }, { task: "𝒳".repeat(300) }, options);
      const spent = { ...usage, tokens: usage.inputTokens + usage.outputTokens };
      for (const measure of Object.keys(worst)) worst[measure] = Math.max(worst[measure], spent[measure]);
      expect(["ok", "failed"]).toContain(status);
      for (const [id, count] of Object.entries(visits)) expect(count).toBeLessThanOrEqual(most.visits[id]);
    }
    for (const measure of Object.keys(worst))
      if (most[measure] !== null) closest[measure].push(worst[measure] / most[measure]);
  }
  for (const [measure, ratios] of Object.entries(closest)) {
    ratios.sort((a, b) => a - b);
    if (process.env.RANDOM_GRAPHS)
      console.log(measure, ratios.length, "median", ratios[ratios.length >> 1], "highest", ratios.at(-1));
    expect(ratios.length).toBeGreaterThan(GRAPHS / 3);
    expect(ratios.at(-1), measure).toBeLessThanOrEqual(1);
  }
}, 3_600_000);
