import type { Json, JsonObject } from "@graph/spec/json";
import { featuresOf, type PlanNode } from "@graph/spec/plan";
import type { RunEvent } from "../../events.ts";
import { describeChoices } from "../../nodes/agent.ts";
import type { GraphIndex } from "./graph-index.ts";
import { requestsOf } from "./requests.ts";

/** What a run did, in the terms that a test expects it in. A visit is listed under each way to name it. */
export interface Observed {
  path: string[];
  /** One for each finished visit. A failure that was routed leaves the earlier result. */
  results: Map<string, Json[]>;
  prompts: Map<string, string[]>;
  systems: Map<string, string[]>;
  /** Worked out when asked for. Undefined for a node that cannot ask a model. */
  request(path: string): JsonObject | undefined;
  /** By tool. */
  calls: Map<string, Json[]>;
}

export function append<T>(lists: Map<string, T[]>, key: string, value: T): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

export function observe(events: readonly RunEvent[], names: GraphIndex): Observed {
  const observed: Observed = {
    path: [],
    results: new Map(),
    prompts: new Map(),
    systems: new Map(),
    request: requestsOf(events, names),
    calls: new Map(),
  };
  const started = new Map<number, string>();
  const passedOver = new Set<number>();
  const values = new Map<number, Json>();
  for (const event of events) {
    if (!("task" in event)) continue;
    const { node, task } = event;
    const add = <T>(lists: Map<string, T[]>, value: T): void => {
      for (const path of names.matchingPaths(node)) append(lists, path, value);
    };
    if (event.event === "start") started.set(task, node);
    else if (event.event === "result") values.set(task, event.value);
    else if (event.event === "done") add(observed.results, values.get(task) ?? null);
    else if (event.event === "skipped" && event.reason !== undefined) {
      passedOver.add(task);
      if (names.node(node)?.when !== undefined) add(observed.results, null);
    } else if (event.event === "skipped") add(observed.results, null);
    else if (event.event === "routed") add(observed.results, observed.results.get(node)?.at(-1) ?? null);
    else if (event.event === "tool_call") append(observed.calls, event.tool, event.args);
    else if (event.event === "wait" && event.kind === "human") add(observed.prompts, event.prompt);
    // Later prompts of a conversation only ask for a repair.
    else if (event.event === "prompt" && /(^|\/)0$/.test(event.call)) {
      add(observed.prompts, withoutGuidance(event.text, names.node(node)));
      add(observed.systems, event.system ?? "");
    }
  }
  for (const [task, node] of started)
    if (!node.includes("/") && !passedOver.has(task) && !isImplicit(names.node(node)))
      observed.path.push(node);
  return observed;
}

const isImplicit = (node: PlanNode | undefined): boolean => !!node && !!featuresOf(node).builtIn?.isImplicit;

/**
 * Takes off the text that the runtime adds to a prompt to explain the choices, so that a change to that text breaks
 * no test.
 */
function withoutGuidance(text: string, node: PlanNode | undefined): string {
  const start = node?.choices ? text.lastIndexOf(describeChoices(node.choices)) : -1;
  return start < 0 ? text : text.slice(0, start).replace(/\n\n$/, "");
}
