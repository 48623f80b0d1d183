import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { memoryState } from "@graph/formats";
import { bounds } from "@graph/spec";
import { expect, test } from "vitest";
import { byNode, diagnose, model, play } from "./support.ts";

// What each case expects was recorded from graph_looper 0.2.0.
const FOLDER = join(import.meta.dirname, "cases");
const cases = readdirSync(FOLDER).map((name) => {
  const read = (file) =>
    existsSync(join(FOLDER, name, file)) ? readFileSync(join(FOLDER, name, file), "utf8") : undefined;
  return {
    name,
    graph: read("graph.yaml"),
    mock: JSON.parse(read("mock.json") ?? "null") ?? undefined,
    ...JSON.parse(read("case.json")),
  };
});
const valid = cases.filter((each) => each.expect.valid);

test.each(cases.filter((each) => !each.expect.valid))("$name is refused", async ({ graph }) => {
  const place = { line: expect.any(Number), column: expect.any(Number) };
  expect(await diagnose(graph)).toContainEqual(expect.objectContaining({ severity: "error", ...place }));
});

test.each(valid)("$name: $about", async ({ graph, mock, input, vars, runs, expect: expected }) => {
  const options = { input, vars, mock, dryRun: !mock, state: memoryState() };
  const earlier = [];
  while (earlier.length < runs - 1) earlier.push((await play(graph, options)).report);
  const { report, events, plan } = await play(graph, options);

  const ticks = [];
  for (const { round, node } of events.filter(({ event }) => event === "start"))
    ticks[round - 1] = [...(ticks[round - 1] ?? []), node];
  const prompts = events.filter(({ event }) => event === "prompt");
  const { _last_error, ...state } = report.state;
  const actual = {
    ...report,
    valid: true,
    ticks,
    state,
    prompts: byNode(prompts, ({ text }) => text),
    systems: byNode(prompts, ({ system }) => system),
    labels: byNode(report.trace, ({ kind, label }) => (kind === "node_end" ? label : null)),
    earlier_runs: earlier.map(({ ok, output }) => ({ ok, output })),
    history: expected.history && (await historiesOf(graph, input, events)),
  };
  for (const [field, value] of Object.entries(expected)) expect(actual[field], field).toEqual(value);
  for (const [node, count] of Object.entries(report.visits))
    expect(bounds(plan).visits[node]).toBeGreaterThanOrEqual(count);
});

/** A mock hides what a model is sent, so this plays the same replies through a provider. */
async function historiesOf(graph, input, events) {
  const replies = events.filter(({ event }) => event === "model_reply");
  const { providers, requests } = model((_, count) => replies[count - 1].parts[0].text);
  await play(graph, { input, providers });
  const sent = requests.map(({ messages }, at) => ({ node: replies[at].node, messages }));
  const histories = byNode(sent, ({ messages }) => messages.slice(0, -1).map(({ content }) => content));
  return Object.fromEntries(Object.entries(histories).filter(([, lists]) => lists.flat().length > 0));
}
