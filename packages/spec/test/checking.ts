import { readFileSync } from "node:fs";
import { type CheckResult, check, formatDiagnostic, type Plan } from "@graph/spec";
import type { PlanNode } from "@graph/spec/plan";
import { expect } from "vitest";

export type Files = Record<string, string>;

export const everyKey: string = readFileSync(
  new URL("fixtures/every-key.graph.yaml", import.meta.url),
  "utf8",
);
export const everyKeyFiles: Files = {
  "prompts/review.md": "Review {{ input.brief }}\r\n",
  "prompts/system.md": "Be brief.",
  "code.ts": "",
  "child.graph.yaml": "graph: 1\ninput: { topic: string }\nnodes: { done: { type: output } }",
};

/** A file with these nodes, after these top-level lines. */
export function graph(nodes: string | string[], ...top: string[]): string {
  const lines = [nodes].flat().flatMap((text) => text.split("\n"));
  return ["graph: 1", ...top, "nodes:", ...lines.map((line) => `  ${line}`), ""].join("\n");
}

export function checkWith(source: string | object, files: Files = {}): Promise<CheckResult> {
  return check(source, { file: "main.graph.yaml", read: (path) => new Map(Object.entries(files)).get(path) });
}

/** The plan of a graph that must have no diagnostics, but for results that so small a graph leaves unread. */
export async function planOf(source: string | object, files?: Files): Promise<Plan> {
  const { plan, diagnostics } = await checkWith(source, files);
  expect(diagnostics.filter(({ code }) => code !== "unused-result").map(formatDiagnostic)).toEqual([]);
  return plan as Plan;
}

export async function nodesOf(source: string, files?: Files): Promise<Record<string, PlanNode>> {
  return Object.fromEntries((await planOf(source, files)).nodes.map((node) => [node.id, node]));
}

/** Each diagnostic as its code, the text above its caret, and its suggestion: `unknown-key promt → prompt`. */
export async function problemsOf(source: string | object, files?: Files): Promise<string[]> {
  const { diagnostics } = await checkWith(source, files);
  return diagnostics.map(({ code, sourceLine, column, length, message }) => {
    const suggestion = /Did you mean "(.*)"\?/.exec(message)?.[1];
    return `${code} ${sourceLine.slice(column - 1, column - 1 + length)}${suggestion ? ` → ${suggestion}` : ""}`;
  });
}
