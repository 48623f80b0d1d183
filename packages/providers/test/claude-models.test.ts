import type { Message, ModelRequest } from "@graph/runtime";
import { factsOf } from "@graph/spec/plan";
import { describe, expect, test, vi } from "vitest";
import { afterTools, ask, QUESTION, served, WEATHER } from "./calls.ts";
import { CLAUDES } from "./strict/claude-models.ts";

// The SDK warns of a deprecated model with every request.
vi.spyOn(console, "warn").mockImplementation(() => {});

const on = (model: string) => ({ model, facts: factsOf({ model: `anthropic/${model}` }), maxTokens: 8000 });
const CALLING = { reasoning: "Hm.", toolCalls: [{ name: "weather", args: { city: "Oslo" } }] };

describe.each(Object.keys(CLAUDES))("%s", (model) => {
  test("takes every thinking with every effort", async () => {
    const { provider, server } = await served("anthropic");
    for (const thinking of [undefined, true, false, 500, 20_000])
      await Promise.all(
        [undefined, "minimal", "xhigh", "max"].map((effort) =>
          ask(provider, { ...on(model), thinking, effort, temperature: 0 }),
        ),
      );
    await ask(provider, { ...on(model), thinking: true, maxTokens: 1024 });
    expect(server.refusals).toEqual([]);
  });

  test("goes on with a tool loop whose thinking was dropped", async () => {
    const { provider, server } = await served("anthropic", CALLING);
    const settings = { ...on(model), thinking: 2048, tools: [WEATHER] };
    const first = await ask(provider, settings);
    const messages = afterTools({ ...first, message: { ...first.message, parts: undefined } });
    const [, ...more] = afterTools(await ask(provider, { ...settings, messages }));
    await ask(provider, { ...settings, messages: [...messages, ...more] });
    expect(server.refusals).toEqual([]);
  });

  test("answers another agent's reply, and keeps its thinking through a tool call", async () => {
    const { provider, server, sent } = await served("anthropic", CALLING);
    const settings = { ...on(model), thinking: true, tools: [WEATHER] };
    const messages: Message[] = [QUESTION, { role: "assistant", content: "It rains." }];
    const [, ...more] = afterTools(await ask(provider, { ...settings, messages }));
    expect(sent().messages.at(-1).role).toBe("user");
    await ask(provider, { ...settings, messages: [...messages, ...more] });
    expect(sent().messages[3].content[0].type).toBe("thinking");
    expect(sent().thinking.type).not.toBe("disabled");
    expect(server.refusals).toEqual([]);
  });
});

const budget = (budget_tokens: number) => ({ type: "enabled", budget_tokens });
const ADAPTIVE = { type: "adaptive", display: "summarized" };

test.each<[string, Partial<ModelRequest>, object | undefined, string?]>([
  ["claude-haiku-4-5", {}, undefined],
  ["claude-haiku-4-5", { effort: "high" }, undefined],
  ["claude-haiku-4-5", { thinking: true }, budget(4000)],
  ["claude-haiku-4-5", { thinking: true, effort: "low" }, budget(2000)],
  ["claude-haiku-4-5", { thinking: 3000 }, budget(3000)],
  ["claude-haiku-4-5", { thinking: 3000, maxTokens: 2000 }, budget(1500)],
  ["claude-haiku-4-5", { thinking: true, maxTokens: 500 }, { type: "disabled" }],
  ["claude-3-5-haiku", { thinking: true, effort: "low" }, undefined],
  ["claude-opus-4-5", { effort: "max" }, undefined, "high"],
  ["claude-sonnet-4-6", { thinking: true, effort: "max" }, ADAPTIVE, "max"],
  ["claude-sonnet-4-6", { thinking: 3000 }, budget(3000)],
  ["claude-opus-5", { thinking: 3000 }, ADAPTIVE, "low"],
  ["claude-opus-5", { thinking: false, effort: "max" }, { type: "disabled" }, "high"],
  ["claude-opus-5", { thinking: true, options: { thinking: { type: "disabled" } } }, { type: "disabled" }],
  ["claude-opus-5-5", { thinking: false }, undefined, "low"],
])("%s is sent %j as %j", async (model, settings, thinking, effort) => {
  const { provider, sent } = await served("anthropic");
  await ask(provider, { ...on(model), ...settings });
  expect([sent().thinking, sent().output_config?.effort]).toEqual([thinking, effort]);
});
