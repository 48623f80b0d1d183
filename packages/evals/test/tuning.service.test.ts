import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { relative } from "node:path";
import { readEvaluation, tune, writePatch } from "@graph/evals/internal";
import { ProviderError } from "@graph/runtime";
import { check, parseDocument } from "@graph/spec";
import { describe, expect, test } from "vitest";
import { calls, folder, provider } from "../../runtime/test/support.ts";

const KINDS = ["card", "refund", "rate"];
const chance = (...parts) =>
  createHash("sha256").update(JSON.stringify(parts)).digest().readUInt32BE() / 2 ** 32;
const rowsOf = (count, extra = "") =>
  Array.from({ length: count }, (_, at) => ({ text: `ticket ${at}.${extra}`, category: KINDS[at % 3] }));
const numberIn = (text) => Number(/ticket (\d+)\./i.exec(text)?.[1]);
const asked = ({ messages }) => messages.at(-1).content;
const truth = (request) => KINDS[numberIn(asked(request)) % 3];
const wrong = (request) => KINDS[(numberIn(asked(request)) + 1) % 3];
const shown = ({ messages }) =>
  messages.filter(({ role }) => role === "assistant").map(({ content }) => content);
const isRewriting = ({ system }) => system?.startsWith("You improve");
const fenced = (text) => `Here it is.\n\`\`\`\n${text}\n\`\`\``;

/** It knows only the kinds that it has been shown, and otherwise says `card`. */
const learnt = (request) =>
  shown(request).some((answer) => answer.includes(truth(request))) ? truth(request) : "card";
const learner = (request) => (isRewriting(request) ? "" : { category: learnt(request) });

const MODELS = `models:
  large: { provider: test, model: large, price: { input: 10, output: 10 } }
  medium: { provider: test, model: medium, price: { input: 3, output: 3 } }
  small: { provider: test, model: small, price: { input: 1, output: 1 } }`;
const HEAD = `graph: 1\ninput: { text: string }\n${MODELS}\ndefaults: { model: large }`;
const GRAPH = `${HEAD}
nodes:
  sort:
    type: agent # The only one.
    system: Sort it.
    prompt: "{{ input.text }}"
    output: { category: card|refund|rate }
`;

function project(
  answer,
  { graph = GRAPH, rows = rowsOf(60), keys = {}, files = {}, usage = undefined } = {},
) {
  const scores = { right: { if: "output.category == row.category" } };
  const file = folder({
    "sort.graph.yaml": graph,
    "rows.json": rows,
    "sort.eval.yaml": { eval: 1, data: "rows.json", scores, ...keys },
    ...files,
  });
  const model = provider(answer, usage);
  const options = { providers: [model], folder: file(".graph") };
  const run = async (more = {}) =>
    tune(await readEvaluation(file("sort.eval.yaml"), { providers: [model] }), { ...options, ...more });
  const text = (name = "sort.graph.yaml") => readFileSync(file(name), "utf8");
  return { file, run, text, requests: model.requests };
}

const changesIn = ({ changes }) => changes.map(({ node, key }) => `${node} ${key}`);

describe("examples", () => {
  test("cover the kinds that the model never gets right, and the rows kept aside are used once", async () => {
    const { run, requests, text } = project(learner);
    const steps = [];
    const onProgress = (progress) => steps.push({ ...progress, sent: requests.length });
    const { report, patch } = await run({ onProgress });
    expect(report).toMatchObject({ outcome: "gain", rows: { learn: 20, compare: 20, aside: 20 } });
    expect(report.measured.after.mean).toBe(1);
    expect(report.measured.gain.low).toBeGreaterThan(0.3);
    expect(new Set(report.changes[0].value.map(({ answer }) => answer.category))).toEqual(new Set(KINDS));
    expect(report.notes.join()).toContain("text of rows");
    expect(steps[0]).toMatchObject({ step: "size", sent: 0 });
    expect(steps.filter(({ step }) => step === "run").length).toBeLessThanOrEqual(steps[0].size.runs);

    const { sent } = steps.find(({ stage }) => stage === "final");
    const aside = requests.slice(sent).map(asked);
    expect([aside.length, new Set(aside).size]).toEqual([40, 20]);
    const searched = JSON.stringify(requests.slice(0, sent));
    expect(aside.filter((ticket) => searched.includes(ticket))).toEqual([]);
    for (const kind of [0, 1, 2])
      expect([12, 14]).toContain(aside.filter((ticket) => numberIn(ticket) % 3 === kind).length);

    expect(text()).toBe(GRAPH);
    await writePatch(patch);
    expect(text().startsWith(`${GRAPH}    examples:\n`)).toBe(true);
  });

  test("reach a gate in a child's file, in a loop, through the nodes after it", async () => {
    const graph = `${HEAD}
nodes:
  inner: { type: graph, file: parts/inner.graph.yaml, next: again }
  again: { type: gate, default: more, max_visits: 1, on_exhausted: stop, next: { more: inner, stop: done } }
  done: { type: output, value: { category: "{{ results.inner.picked }}" } }
`;
    const inner = `graph: 1
input: { text: string }
nodes:
  pick: { type: gate, prompt: "{{ input.text }}", next: { card: out, refund: out, rate: out } }
  out: { type: output, value: { picked: "{{ previous.choice }}" } }
`;
    const answer = (request) => {
      const choice = /"choice" is (\w+)/.exec(asked(request))?.[1] ?? learnt(request);
      return { choice, reason: `It is about a ${choice}.` };
    };
    const { run, text, file } = project(answer, { graph, files: { "parts/inner.graph.yaml": inner } });
    const { report, patch } = await run({ only: ["examples"] });
    expect(changesIn(report)).toEqual(["inner/pick examples"]);
    expect(report.files).toEqual([relative(".", file("parts/inner.graph.yaml"))]);
    for (const { prompt, answer } of report.changes[0].value) {
      const choice = KINDS[numberIn(prompt) % 3];
      expect(prompt).toMatch(/^ticket \d+\.$/);
      expect(answer).toEqual({ choice, reason: `It is about a ${choice}.` });
    }
    await writePatch(patch);
    expect(text()).toBe(graph);
  });

  test("come from good runs when no label gives the answer, and only where they help", async () => {
    const graph = `${HEAD}
nodes:
  copy: { type: agent, system: copy, prompt: "{{ input.text }}", next: all }
  all: { type: map, over: ["{{ previous }}"], each: { type: agent, prompt: "{{ item }}" } }
`;
    const answer = (request) => {
      if (request.system === "copy") return asked(request);
      return shown(request).length > 0 || chance(asked(request)) < 0.3 ? `a ${truth(request)}` : "no idea";
    };
    const keys = { scores: { right: { if: "output[0].contains(row.category)" } } };
    const { report } = await project(answer, { graph, keys }).run({ only: ["examples"] });
    expect(changesIn(report)).toEqual(["all/each examples"]);
    expect(JSON.stringify(report.changes)).not.toContain("no idea");
  });

  test("are chosen for each prompt when that helps, from all rows but those kept aside", async () => {
    const topics = "alpha bravo charlie delta echo foxtrot golf hotel india".split(" ");
    const rows = rowsOf(120).map((row, at) => ({ ...row, text: `${row.text} ${topics[at % 9]}` }));
    // It needs one of the same topic among the last three.
    const answer = (request) => {
      const topic = asked(request).split(" ").at(-1);
      const isShown = request.messages.slice(-7, -1).some(({ content }) => content.endsWith(topic));
      return { category: isShown ? truth(request) : wrong(request) };
    };
    const { run, requests, text } = project(answer, { rows });
    const { report, patch } = await run({ only: ["examples"] });
    expect(report).toMatchObject({ outcome: "gain", changes: [{ key: "examples", maxExamples: 12 }] });
    expect(report.measured.after.mean).toBe(1);
    const pool = report.changes[0].value.map(({ prompt }) => prompt);
    expect(new Set(pool).size).toBe(80);
    expect(
      requests
        .slice(-80)
        .map(asked)
        .filter((ticket) => pool.includes(ticket)),
    ).toEqual([]);
    await writePatch(patch);
    expect(text()).toContain("    max_examples: 12\n    examples:\n");
  });

  test("teach the form to a model that never gives a usable answer", async () => {
    const answer = (request) => (request.examples ? { category: truth(request) } : "Hm.");
    const { report } = await project(answer).run({ only: ["examples"] });
    expect(report).toMatchObject({ outcome: "gain", measured: { failed: { before: 20, after: 0 } } });
  });
});

describe("instructions", () => {
  const RULE = "Divide the number by three.";
  const follower = (rewrite) => (request) => {
    if (isRewriting(request)) return rewrite(request);
    return { category: JSON.stringify(request).includes(RULE) ? truth(request) : "card" };
  };

  test("a planted one is found by the model that is named, from a score's reason", async () => {
    const files = {
      "score.mjs": `export default ({ output, row }) => output.category === row.category ? 1 : { score: 0, reason: "${RULE}" };`,
    };
    const rewrite = (request) =>
      fenced(request.model === "medium" && asked(request).includes(RULE) ? RULE : "Try.");
    const keys = { scores: { right: { run: "./score.mjs" } } };
    const { run, text } = project(follower(rewrite), { files, keys });
    const { report, patch } = await run({ rewriter: "medium" });
    expect(report.changes).toEqual([{ node: "sort", key: "system", value: RULE }]);
    await writePatch(patch);
    expect(text()).toBe(GRAPH.replace("Sort it.", RULE));
  });

  test.each([
    [
      "defaults",
      GRAPH.replace("    system: Sort it.\n", "").replace(
        "{ model: large }",
        "{ model: large, system: Sort it. }",
      ),
    ],
    ["an anchor", `${GRAPH.replace("system: Sort", "system: &words Sort")}description: *words\n`],
    [
      "a file",
      GRAPH.replace("system: Sort it.", "system_file: both.md").replace(
        "{ model: large }",
        "{ model: large, system_file: both.md }",
      ),
    ],
  ])("a text that is shared through %s changes for the one node", async (_, graph) => {
    const { run, text } = project(
      follower(() => RULE),
      { graph, files: { "both.md": "Sort it." } },
    );
    await writePatch((await run({ only: ["instructions"] })).patch);
    const [before, after] = [graph, text()].map((each) => parseDocument(each, "a.yaml").document.value);
    const { system_file: _file, ...kept } = before.nodes.sort;
    expect(after).toEqual({ ...before, nodes: { sort: { ...kept, system: RULE } } });
    expect(text("both.md")).toBe("Sort it.");
  });

  test("a node in a graph that is a tool is rewritten, from its own answers", async () => {
    const graph = `${HEAD}
tools: { helper: { graph: helper.graph.yaml } }
nodes:
  lead: { type: agent, system: lead, prompt: "{{ input.text }}", tools: [helper], output: { category: string } }
`;
    const inner = follower((request) => (/"lead\/helper\/sort".*Answered/s.test(asked(request)) ? RULE : ""));
    const answer = (request) => {
      if (request.system !== "lead") return inner(request);
      return request.messages.length > 1 ? asked(request) : calls(["helper", { text: asked(request) }]);
    };
    const tuned = async (keys) =>
      (
        await project(answer, { graph, keys, files: { "helper.graph.yaml": GRAPH } }).run({
          only: ["instructions"],
        })
      ).report;
    expect(changesIn(await tuned({ live: ["helper"] }))).toEqual(["lead/helper/sort system"]);
    const scripted = await tuned({ tools: { helper: { category: "card" } } });
    expect(scripted.notes.join()).toMatch(/Not tuned.*lead\/helper\/sort/);
  });

  test("a node's own model that never finishes a rewrite is asked once", async () => {
    async function* rambling() {
      yield { type: "text", text: "And so on" };
      yield { type: "finish", reason: "length", usage: { inputTokens: 1, outputTokens: 600 } };
    }
    const { run, requests } = project(follower(() => rambling));
    expect((await run({ only: ["instructions"] })).report.notes.join()).toContain("--rewriter");
    expect(requests.filter(isRewriting)).toHaveLength(1);
  });

  const WORDY = GRAPH.replace("    system: Sort it.\n", "").replace(
    'prompt: "{{ input.text }}"',
    "prompt_file: ask.md",
  );
  const files = { "ask.md": "\uFEFFSort this ticket:\r\n{{ input.text }}\r\n" };

  test.each([
    RULE,
    `${RULE} {{ input.text }} {{ vars }}`,
    `${RULE} {{ input.text }} {{`,
    `${RULE} {{ input.text }} \${KEY}`,
  ])("a rewrite that changes the placeholders is never run: %s", async (text) => {
    const { run, requests } = project(
      follower(() => fenced(text)),
      { graph: WORDY, files },
    );
    expect((await run({ only: ["instructions"] })).report).toMatchObject({ outcome: "none", diff: "" });
    expect(requests.some(isRewriting)).toBe(true);
    expect(JSON.stringify(requests)).not.toContain(RULE);
  });

  test("a prompt's own file is edited, in its own line ends", async () => {
    const { run, text } = project(
      follower(() => fenced(`Sort this ticket:\n{{ input.text }}\n${RULE}`)),
      { graph: WORDY, files },
    );
    await writePatch((await run()).patch);
    expect([text(), text("ask.md")]).toEqual([WORDY, `${files["ask.md"]}${RULE}\r\n`]);
  });
});

describe("models", () => {
  const keys = { models: ["small", "medium", "large"] };
  const ofQuality = (quality) => (request) => ({
    category: chance(asked(request)) < quality[request.model] ? truth(request) : wrong(request),
  });

  test("each node gets the cheapest that keeps the score, which is a saving", async () => {
    const graph = GRAPH.replace(
      "nodes:\n",
      'nodes:\n  copy: { type: agent, prompt: "{{ input.text }}", next: sort }\n',
    );
    const sorts = ofQuality({ small: 0.6, medium: 0.9, large: 0.9 });
    const { run } = project((request) => (request.output ? sorts(request) : "A copy."), { graph, keys });
    const { report } = await run({ only: ["models"] });
    expect(report).toMatchObject({
      outcome: "saving",
      changes: [
        { node: "copy", value: "small" },
        { node: "sort", value: "medium" },
      ],
    });
    expect(report.measured.cost.after / report.measured.cost.before).toBeCloseTo(0.2);
  });

  test("a dearer one is chosen if it is clearly better", async () => {
    const graph = GRAPH.replace("{ model: large }", "{ model: small }");
    const { run } = project(ofQuality({ small: 0.3, medium: 1, large: 1 }), { graph, keys });
    expect((await run({ only: ["models"] })).report).toMatchObject({
      outcome: "gain",
      changes: [{ value: "medium" }],
    });
  });

  test("a few rows that show no loss are not enough", async () => {
    const { run } = project(ofQuality({ small: 1, medium: 1, large: 1 }), { keys, rows: rowsOf(21) });
    expect((await run()).report).toMatchObject({ outcome: "none", changes: [] });
  });
});

test("pure noise gives no gain in at least 18 of 20 seeds, even with each row there three times", async () => {
  const outcomes = [];
  const rows = [
    ...rowsOf(45),
    ...rowsOf(45, " "),
    ...rowsOf(45).map((row) => ({ ...row, text: row.text.toUpperCase() })),
  ];
  for (let seed = 0; seed < 20; seed++) {
    const answer = (request) => {
      if (isRewriting(request)) return fenced(`Think of ${chance(seed, request.messages)}.`);
      const luck = chance(seed, request.system, shown(request), numberIn(asked(request)));
      return { category: luck < 0.5 ? truth(request) : wrong(request) };
    };
    const { report } = await project(answer, { rows }).run({ seed });
    expect(report.rows.duplicates).toBe(90);
    expect(report.diff === "").toBe(report.outcome === "none");
    outcomes.push(report.outcome);
  }
  expect(outcomes.filter((outcome) => outcome === "none").length).toBeGreaterThanOrEqual(18);
});

describe("limits", () => {
  // Each call costs $0.001.
  const usage = { inputTokens: 90, outputTokens: 10 };

  test.each([{ max_model_calls: 120 }, { max_cost: 0.2 }])(
    "%j leaves room for the final measurement, and a second search pays nothing",
    async (limits) => {
      const { run, requests } = project(learner, { rows: rowsOf(300), keys: { limits }, usage });
      const { report } = await run();
      expect(report).toMatchObject({ outcome: "gain", modelCalls: requests.length });
      expect(requests.length).toBeLessThanOrEqual(limits.max_model_calls ?? 200);
      expect(report.notes.join()).toContain("limits cut the search short");
      expect((await run()).report).toMatchObject({ diff: report.diff, modelCalls: 0, cost: 0 });
    },
  );

  test("too low for any search are an error after a few rows", async () => {
    const { run, requests } = project(learner, { keys: { limits: { max_model_calls: 30 } } });
    await expect(run()).rejects.toMatchObject({ code: "limits-too-low" });
    expect(requests).toHaveLength(4);
  });

  test("an outage stops the search and is not scored, and the next search goes on", async () => {
    let isDown = true;
    const { run, requests } = project((request, _signal, position) =>
      isDown && position >= 50 ? new ProviderError("quota-spent", "No credit.") : learner(request),
    );
    await expect(run()).rejects.toMatchObject({ code: "quota-spent" });
    isDown = false;
    const before = requests.length;
    const { report } = await run();
    expect(report).toMatchObject({ outcome: "gain", modelCalls: requests.length - before });
    expect(report.cachedCalls).toBeGreaterThanOrEqual(50);
  });
});

describe("the file", () => {
  const HOSTILE = ' {{ input.x }} ${KEY} # "a": [b]\n  - c\n';

  test.each([
    ["CRLF and a byte-order mark", `\uFEFF${GRAPH.replaceAll("\n", "\r\n")}`],
    ["no last line end", GRAPH.trimEnd()],
    [
      "flow style",
      `${HEAD}\nnodes:\n  sort: { type: agent, prompt: '{{ input.text }}', output: { category: card|refund|rate } } # One.\n`,
    ],
    ["JSON", JSON.stringify(parseDocument(GRAPH, "a.yaml").document.value, null, 2)],
  ])("with %s gets a diff that applies, and is the graph that was measured", async (_, graph) => {
    const { run, text, file, requests } = project(learner, { graph, rows: rowsOf(60, HOSTILE) });
    const { report, patch } = await run({ only: ["examples"] });
    const diff = report.diff.replace(/^(--- a|\+\+\+ b)\/.*/gm, "$1/sort.graph.yaml");
    expect(diff.split("\n").filter((line) => /^-(?!--)/.test(line)).length).toBeLessThanOrEqual(1);
    execFileSync("git", ["apply"], { cwd: file(), input: diff, stdio: "pipe" });
    const applied = text();
    writeFileSync(file("sort.graph.yaml"), graph);
    await writePatch(patch);
    expect(text()).toBe(applied);
    expect(/(?<!\r)\n/.test(applied)).toBe(!graph.includes("\r"));
    const { examples } = (await check(applied)).plan.nodes[0];
    const sent = requests.findLast((request) => request.examples).messages.slice(0, -1);
    expect(sent.map(({ content }) => content)).toEqual(examples.flatMap(Object.values));
    expect(examples[0].prompt).toContain(HOSTILE);
  });

  test("a change at an anchor does not reach the nodes that merge it", async () => {
    const graph = `${GRAPH.replace("  sort:", "  sort: &base").replace("    system", "    next: other\n    system")}  other:
    <<: *base
    system: Other.
    next: done
  done: { type: output, value: "{{ results.sort }}" }
`;
    const { run, text } = project(learner, { graph });
    const { report, patch } = await run({ only: ["examples"] });
    expect(changesIn(report)).toEqual(["sort examples"]);
    await writePatch(patch);
    expect(text()).toMatch(/&base.*<<: \*base/s);
    expect((await check(text())).plan.nodes.map(({ examples }) => Boolean(examples))).toEqual([
      true,
      false,
      false,
    ]);
  });

  test("is not written if it has changed meanwhile", async () => {
    const { run, text, file } = project(learner);
    const { patch } = await run({ only: ["examples"] });
    writeFileSync(file("sort.graph.yaml"), `${GRAPH}# Mine.\n`);
    await expect(writePatch(patch)).rejects.toMatchObject({ code: "file-changed" });
    expect(text()).toBe(`${GRAPH}# Mine.\n`);
  });
});

const RUNTIME = new URL("../../runtime/dist/index.js", import.meta.url).href;
const IN_CODE = `import { defineGraph } from "${RUNTIME}";
export default defineGraph(${JSON.stringify(parseDocument(GRAPH, "a.yaml").document.value)});`;

test.each([
  ["too-few-rows", { rows: [...rowsOf(19), ...rowsOf(19)] }, {}],
  ["cannot-edit", { files: { "code.graph.ts": IN_CODE }, keys: { graph: "code.graph.ts" } }, {}],
  ["nothing-to-tune", { graph: `${HEAD}\nnodes: { out: { type: output, value: { category: card } } }` }, {}],
  ["nothing-to-tune", {}, { only: ["models"] }],
  ["unknown-model", {}, { rewriter: "larg" }],
  ["unpriced-model", { keys: { limits: { max_cost: 1 } } }, { rewriter: "test/unlisted" }],
])("%s is found before anything is spent", async (code, setup, options) => {
  const { run, requests } = project(learner, setup);
  await expect(run(options)).rejects.toMatchObject({ code });
  expect(requests).toEqual([]);
});

test("a judge that cannot be reached stops the search, and a score that throws is named", async () => {
  const right = { if: "output.category == row.category" };
  const judged = project(
    (request) => {
      if (request.model === "small") throw new ProviderError("auth-failed", "The key is wrong.");
      return learner(request);
    },
    { keys: { scores: { right, kind: { judge: "Is {{ output.category }} kind?", model: "small" } } } },
  );
  await expect(judged.run()).rejects.toThrow(/Tuning stopped. The judge failed.*key is wrong/);
  expect(judged.requests.length).toBeLessThanOrEqual(8);

  const broken = project(learner, {
    keys: { scores: { right, own: { run: "./own.mjs#own" } } },
    files: { "own.mjs": "export function own() { throw new Error('No table.'); }" },
  });
  const { report } = await broken.run({ only: ["examples"] });
  expect(report.notes.join()).toMatch(/"own" could not be worked out for 20 of .*No table/);
});

test("a far dearer model is tried for a node that is a small part of the cost", async () => {
  const graph = GRAPH.replace("input: 1, output: 1 ", "input: 0.01, output: 0.01 ")
    .replace("nodes:", "nodes:\n  greet: { type: agent, prompt: Hello, max_tokens: 20, next: sort }")
    .replace("system: Sort it.", "model: small\n    max_tokens: 20");
  const answer = (request) =>
    asked(request) === "Hello" ? "Hi" : { category: request.model === "large" ? truth(request) : "card" };
  const { run } = project(answer, { graph, keys: { models: ["large"], limits: { max_cost: 2 } } });
  const { report } = await run({ only: ["models"] });
  expect(report).toMatchObject({ outcome: "gain", changes: [{ node: "sort", value: "large" }], notes: [] });
});

test("a lead on too few rows is no gain, and it says that more rows would tell", async () => {
  const answer = (request) => ({ category: truth(request) === "rate" ? learnt(request) : truth(request) });
  const { report } = await project(answer, { rows: rowsOf(33) }).run({ only: ["examples"] });
  expect(report).toMatchObject({ outcome: "none", diff: "" });
  expect(report.reason).toMatch(/won on [3-5] of the rows kept aside and lost on 0.*More rows/);
});
