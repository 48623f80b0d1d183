import type { JsonObject } from "@graph/spec/json";
import { fieldOf, type Keys, usableId } from "../../converting/syntax.ts";
import { isLoopId } from "../check/read.ts";
import type { LoopGraph, LoopNode } from "../graph.ts";
import type { Surroundings, Walk } from "./walk.ts";

/** What a fault of the document, or an unusable verdict or choice, fails with in version 1. */
const FATAL = ["graph-failed", "invalid-output", "no-choice"];

/** The keys of the child graph that a parallel node becomes. Its output lists the branches' answers. */
export function convertBranches(
  node: LoopNode,
  walk: Walk,
  convertWalk: (graph: LoopGraph, around: Surroundings) => Keys,
): JsonObject {
  const { around, graph } = walk;
  if (node.branches.length > graph.maxParallel) walk.list("All its branches now run at once.", node);
  const fieldsFrom = (count: number): string[] => [...around.fields.keys()].slice(count);
  const before = around.fields.size;
  const ids: string[] = [];
  const cutVerdicts: string[] = [];
  const children = node.branches.map(({ name, graph: branch }, index) => {
    const id = isLoopId(name) && !ids.includes(usableId(name)) ? usableId(name) : `_${index}`;
    ids.push(id);
    if (isLoopId(name) && usableId(name) === id && id !== name)
      around.differences.list(`Its id is now "${id}".`, `${around.prefix}${node.id}/${name}`);
    for (const inner of branch.nodes)
      if (inner.primitive === "critic" || inner.config.decider === "llm")
        cutVerdicts.push(`/${id}/${usableId(inner.id)}`);
    const known = around.fields.size;
    const nodes = convertWalk(branch, {
      ...around,
      prefix: `${around.prefix}${node.id}/${name}/`,
      fieldPrefix: `${around.fieldPrefix}step${node.position}_branch${index}_`,
      repeats: around.repeats || walk.repeats(node),
    });
    return [
      id,
      { type: "graph", share: fieldsFrom(known), nodes, on_failure: { next: "_check" }, next: "_check" },
    ];
  });

  const errors = `[${ids.map((id) => `${fieldOf("results", id)} == null ? ${fieldOf("received", id)} : null`).join(", ")}]`;
  const isCut = `error.code == "answer-cut" && ${JSON.stringify(cutVerdicts)}.exists(path, error.node.endsWith(path))`;
  const isFatal = `error.code in ${JSON.stringify(FATAL)}${cutVerdicts.length > 0 ? ` || ${isCut}` : ""}`;
  const nodes = {
    _branches: { type: "transform", value: null, next: ids },
    ...Object.fromEntries(children),
    _check: {
      type: "gate",
      description: "Most failures only leave their branch without an answer.",
      rules: [{ if: `dyn(${errors}).exists(error, ${isFatal})`, choice: "fail" }],
      default: "merge",
      next: { merge: "_merged", fail: "_failed" },
    },
    _merged: { type: "output", value: ids.map((id) => `{{ ${fieldOf("results", id)} }}`) },
    _failed: {
      type: "output",
      fail: `A branch of '${node.id}' has a node that cannot work, or an unusable verdict or choice.`,
    },
  };
  return { share: fieldsFrom(before), nodes };
}
