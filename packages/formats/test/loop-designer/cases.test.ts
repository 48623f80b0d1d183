import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { formats } from "@graph/formats/spec";
import { check } from "@graph/spec";
import { expect, test } from "vitest";
import { play } from "./support.ts";

const CASES = join(import.meta.dirname, "cases");

/** The recordings are of the original's code. Its tutorial has two more events for an overspend, and an empty answer. */
function corrected({ valid: _valid, ...recorded }) {
  const [, spender] = /^GraphBudgetError: node '(.+?)'/.exec(recorded.error) ?? [];
  const more = spender ? ["failure", "aborted"].map((event) => [event, spender]) : [];
  return {
    ...recorded,
    ...(recorded.status === "failed" && { answer: "" }),
    events: [...recorded.events, ...more],
  };
}

test.each(readdirSync(CASES))("%s", async (name) => {
  const text = readFileSync(join(CASES, name, "graph.json"), "utf8");
  const {
    input,
    script = {},
    expect: expected,
  } = JSON.parse(readFileSync(join(CASES, name, "case.json"), "utf8"));
  const { plan, diagnostics } = await check(text, { formats });
  expect(plan !== undefined).toBe(expected.valid);
  if (!plan) {
    expect(diagnostics[0].message).toMatch(/^graph( branch '\w+')?( node '\w+'|\.edges\[\d\]): /);
    return;
  }

  const { executor_failures: failures = {}, ...mock } = script;
  const executor = ({ task }) => {
    if (failures[task.id]-- > 0) throw new Error("Scripted.");
  };
  const ran = await play(text, {
    input,
    mock,
    ...(script.executor_failures ? { executor } : { vars: { preset: "offline" } }),
  });
  const events = ran.events.map(({ event, node }) => [event, node]);
  expect({ ...ran, events, model_calls: ran.result.usage.modelCalls }).toMatchObject(corrected(expected));
});
