import { describeValue, GraphError } from "@graph/spec/errors";
import { isList } from "@graph/spec/json";
import { compileValue, type MapNode } from "@graph/spec/plan";
import type { Work } from "../jobs/job.ts";
import type { NodeType } from "./node-type.ts";

/** Finds the items. The scheduler runs them. */
export const map: NodeType<MapNode> = {
  prepare,
  behaviour: () => ({ runs: "expressions", mocks: "result" }),
};

function prepare(node: MapNode): Work {
  const render = compileValue(node.over);
  return (job) => {
    const over = render(job.visit);
    // A dry run has only a placeholder where code would have made the list.
    const items = isList(over) || !job.services.isDryRun ? over : Object.freeze([over]);
    if (!isList(items))
      throw new GraphError("invalid-input", `"over" must give a list, and gave ${describeValue(items)}.`);
    if (items.length > node.maxItems) {
      throw new GraphError(
        "max-items",
        `The list has ${items.length} items, and max_items is ${node.maxItems}. Raise it.`,
      );
    }
    job.expands = true;
    return items;
  };
}
