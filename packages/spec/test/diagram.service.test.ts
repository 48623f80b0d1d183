import { type Plan, toMermaid } from "@graph/spec";
import fc from "fast-check";
import { marked } from "marked";
import { describe, expect, test } from "vitest";
import { checkWith, everyKey, everyKeyFiles, graph } from "./checking.ts";
import { parsed, rendered } from "./mermaid.ts";

/** Warnings do not stop a graph from being drawn. */
async function planOf(source: string | object, files = {}): Promise<Plan> {
  const { plan, diagnostics } = await checkWith(source, files);
  expect(diagnostics.filter(({ severity }) => severity === "error")).toEqual([]);
  return plan as Plan;
}

const LOOP = graph([
  "write: { type: agent, title: Writer, mode: resident, prompt: Go., next: judge, on_failure: { next: sorry } }",
  "judge: { type: gate, prompt: Good?, on_exhausted: ship, next: { again: write, ship: done, drop: [] } }",
  "done: { type: output }",
  "sorry: { type: output, fail: No. }",
]);

test("choices, back edges, failure routes and ends are links", async () => {
  const { links } = await parsed(toMermaid(await planOf(LOOP)));
  expect(links).toEqual([
    "start --> Writer (resident)",
    "Writer (resident) --> judge",
    "Writer (resident) -on failure-> sorry (fails)",
    "judge -↺ again-> Writer (resident)",
    "judge -ship (forced after 3 visits)-> done",
    "judge -drop-> end",
  ]);
});

test("each type has its own shape, and the legend names those in use", async () => {
  const plan = await planOf(everyKey, everyKeyFiles);
  const { boxes, frames } = await parsed(toMermaid(plan));
  const types = ["resident agent", "gate", "human", "code", "command", "tool", "transform", "output"];
  expect(frames.Legend).toEqual(expect.arrayContaining(types));
  expect(frames.Legend).not.toContain("agent");
  expect(new Set(types.map((type) => boxes[type]?.shape)).size).toBe(types.length);
  expect(boxes.judge?.shape).toBe(boxes.gate?.shape);
  expect(boxes["finally (always runs last)"]?.shape).toBe(boxes.transform?.shape);
  expect((await parsed(toMermaid(plan, { legend: false }))).frames).not.toHaveProperty("Legend");
});

test("maps and children are subgraphs, at any depth, whatever their ids", async () => {
  const child =
    "{ type: graph, nodes: { end: { type: transform, value: 1, next: subgraph }, subgraph: { type: output } } }";
  const source = graph([
    `end: { type: map, over: [1], max_items: 4, each: ${child}, next: class }`,
    "class: { type: output }",
  ]);
  const { frames, links } = await parsed(toMermaid(await planOf(source), { legend: false }));
  expect(frames).toEqual({
    "end (map, up to 4 items)": ["each (graph)"],
    "each (graph)": ["end", "start", "subgraph"],
  });
  expect(links).toContain("end (map, up to 4 items) --> class");
});

test.each(["LR", "TB", "RL", "BT"] as const)("it can flow %s", async (direction) => {
  expect((await parsed(toMermaid(await planOf(LOOP), { direction }))).direction).toBe(direction);
});

test("any other direction is refused", async () => {
  const plan = await planOf(LOOP);
  expect(() => toMermaid(plan, { direction: "up" as "BT" })).toThrow("must be one of LR, TB, RL, BT");
});

describe("text stays text", () => {
  const AWKWARD = [
    ...[
      'say "hi"',
      "a]b)c}d|e",
      "<b>bold</b>",
      "<img src=x>",
      "a &amp; b",
      "#35; #quot;",
      "`code`",
      "**a** _b_ ~~c~~",
    ],
    ...[
      "[a](b)",
      "www.example.com",
      "a@example.com",
      "# Top",
      "- item",
      "1. item",
      "> quote",
      "---",
      "a --> b; c",
    ],
    ...[
      "%% note",
      '%%{init: {"theme": "dark"}}%%',
      "$$x^2$$",
      "fa:fa-car",
      String.raw`C:\new\table`,
      "end",
      "direction TB",
    ],
    ...[
      "style a fill:#f00;",
      "classDef x color:#f00;",
      "click n1 call f()",
      "```",
      "@{ shape: circle }",
      "ﬂ°°60¶ß",
    ],
    ...["審査 ✓ 🙂", "مراجعة", "two\nlines", "a:::b", "accTitle: x"],
  ];

  /** Each text is a title, a choice and a map's title. */
  function planWith(texts: string[]): Promise<Plan> {
    const each = { type: "transform", value: 1 };
    const nodes = texts.flatMap((title, at) => [
      [`ask${at}`, { type: "human", title, next: { [title]: `map${at}` } }],
      [`map${at}`, { type: "map", title, over: [], each }],
    ]);
    return planOf({ graph: 1, start: texts.map((_, at) => `ask${at}`), nodes: Object.fromEntries(nodes) });
  }

  test("in the picture", async () => {
    const { texts, elements } = await rendered(toMermaid(await planWith(AWKWARD), { legend: false }));
    const expected = AWKWARD.flatMap((text) => [
      text,
      text,
      `${text.replace("\n", " ")} (map, up to 100 items)`,
      "each",
    ]);
    expect(texts.map((text) => text.replaceAll("\u2060", "")).sort()).toEqual(["start", ...expected].sort());
    expect(elements).toEqual(["div", "p", "span"]);
  });

  test("for Mermaid's parser, whatever it is made of", async () => {
    const piece = fc.oneof(
      fc.constantFrom(...AWKWARD, "\r", "\0", "\u2028", " "),
      fc.string(),
      fc.string({ unit: "binary" }),
    );
    const text = fc.array(piece, { minLength: 1, maxLength: 4 }).map((pieces) => pieces.join(""));
    const base = await planWith(["a"]);
    const property = fc.asyncProperty(text, async (title) => {
      const nodes = base.nodes.map((node) => ({
        ...node,
        title,
        choices: node.choices?.map((choice) => ({ ...choice, name: title })),
      }));
      const { size, direction } = await parsed(toMermaid({ ...base, nodes }, { legend: false }));
      expect({ ...size, direction }).toEqual({ boxes: 3, frames: 1, links: 2, direction: "LR" });
    });
    await fc.assert(property, { seed: 1, numRuns: 100 });
  });

  test.each(AWKWARD)("in Markdown: %s", async (text) => {
    const plan = { ...(await planWith([text])), name: text, description: text };
    const tokens = marked.lexer(toMermaid(plan, { markdown: true })).filter(({ type }) => type !== "space");
    expect(tokens).toMatchObject([
      { type: "heading" },
      { type: "paragraph" },
      { lang: "mermaid", text: toMermaid(plan).trimEnd() },
    ]);
    for (const block of tokens.slice(0, 2)) {
      const shown = document.createElement("div");
      shown.innerHTML = marked.parser([block]);
      expect([shown.querySelectorAll("*").length, shown.textContent?.trim()]).toEqual([
        1,
        text.replace("\n", " "),
      ]);
    }
  });
});
