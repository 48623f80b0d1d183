import { createRuntime, load } from "@graph/runtime";
import { expect, test } from "vitest";

const graphOf = (nodes: string, ask = "", top = "") => `graph: 1
input: {}
${top}
nodes:
  ask:
    type: human
    prompt: Pay?
    form: { amount: number, reason: string, note?: string }
    next: { pay: paid, refuse: refused }
    ${ask}
${nodes}
`;
const out = (id: string, text: string) => `  ${id}: { type: output, value: "${text}" }\n`;
const PAID = out("paid", "{{ previous.amount }}");
const REFUSED = out("refused", "{{ results.ask.reason }}");
const CODE = `  paid: { type: code, next: done }\n${out("done", "Done")}`;
const BOTH = ["amount", "reason"];

/** The fields without which an answer with this choice is refused. */
async function demanded(text: string, choice: string): Promise<string[]> {
  const runtime = createRuntime({
    handlers: { paid: () => 1, refused: () => 0 },
    tools: [{ name: "log", description: "Logs.", input: { type: "object" }, run: () => 1 }],
  });
  const graph = await load(text);
  const found = [];
  for (const left of BOTH) {
    const { id } = await runtime.run(graph, {});
    const answer = Object.entries({ choice, amount: 5, reason: "No" }).filter(([name]) => name !== left);
    const outcome = await runtime.resume(id, { answer: Object.fromEntries(answer) }).then(
      ({ status }) => status,
      ({ code }) => code,
    );
    expect(["ok", "invalid-answer"]).toContain(outcome);
    if (outcome !== "ok") found.push(left);
  }
  await runtime.close();
  return found;
}

test.each<[string, string, string[], string[]]>([
  ["each branch reads its own", graphOf(PAID + REFUSED), ["amount"], ["reason"]],
  ["no branch reads any", graphOf(out("paid", "Yes") + out("refused", "No")), BOTH, BOTH],
  ["one is asked for the record", graphOf(PAID + out("refused", "No")), BOTH, ["reason"]],
  ["code may read all", graphOf(CODE + out("refused", "No {{ previous.note }}")), BOTH, []],
  ["code is on one side and a name on the other", graphOf(CODE + REFUSED), BOTH, ["reason"]],
  [
    "code has no arguments, and an earlier choice names a field",
    graphOf(`${PAID}  refused: { type: code, next: done }\n${out("done", "Done")}`),
    ["amount"],
    BOTH,
  ],
  [
    "code has arguments",
    graphOf(`${PAID}  refused: { type: code, with: { to: desk }, next: done }\n${out("done", "Done")}`),
    ["amount"],
    ["reason"],
  ],
  [
    "each leads to a tool",
    graphOf(
      `  paid: { type: tool, tool: log, with: { value: "{{ previous.amount }}" }, next: done }
  refused: { type: tool, tool: log, with: { value: "{{ previous.reason }}" }, next: done }
${out("done", "Done")}`,
      "",
      "tools: { log: {} }",
    ),
    ["amount"],
    ["reason"],
  ],
  ["the whole answer is passed on", graphOf(`  paid: { type: output }\n${out("refused", "No")}`), BOTH, []],
  [
    "a rule further down reads one",
    graphOf(`  paid: { type: transform, value: 1, next: check }
  check: { type: gate, source: x, rules: [{ if: "results.ask.amount > 9", choice: big }], default: small, next: { big: done, small: done } }
${out("done", "Done")}${REFUSED}`),
    ["amount"],
    ["reason"],
  ],
  [
    "the node's own set reads one",
    graphOf(PAID + REFUSED, 'set: { sum: "{{ result.amount }}" }', "state: { sum: number }"),
    ["amount"],
    BOTH,
  ],
  [
    "finally reads one",
    graphOf(PAID + REFUSED, "", 'finally: { type: transform, value: "{{ results.ask.amount }}" }'),
    ["amount"],
    BOTH,
  ],
])("when %s, each choice demands its fields", async (_name, text, pay, refuse) => {
  expect([await demanded(text, "pay"), await demanded(text, "refuse")]).toEqual([pay, refuse]);
});

test("a loop's feedback is not needed to accept, and a field that is given must still fit", async () => {
  const text = `graph: 1
input: {}
nodes:
  draft: { type: transform, value: "Mind: {{ results.ask.feedback }}", next: ask }
  ask: { type: human, form: { feedback: string }, on_exhausted: accept, next: { revise: draft, accept: done } }
  done: { type: output, value: "{{ results.draft }}" }
`;
  const runtime = createRuntime();
  const { id, waiting } = await runtime.run(await load(text), {});
  expect(waiting[0]?.needs).toEqual({ revise: ["feedback"], accept: [] });
  for (const answer of ["revise", { choice: "accept", feedback: [] }, { choice: "toString" }])
    await expect(runtime.resume(id, { answer })).rejects.toMatchObject({ code: "invalid-answer" });
  await runtime.resume(id, { answer: { choice: "revise", feedback: "tone" } });
  expect((await runtime.resume(id, { answer: "accept" })).output).toBe("Mind: tone");

  const mocked = createRuntime({ mock: { ask: "accept" } });
  expect((await mocked.run(await load(text), {})).status).toBe("ok");
});
