import type { ErrorInfo } from "@graph/spec/errors";
import { getOwn, type Json, type JsonObject, toText } from "@graph/spec/json";
import { featuresOf, type GraphPlan, type PlanNode, pathsIn } from "@graph/spec/plan";
import { leadingTo } from "../scheduler/leading-to.ts";
import type { TurnLog } from "./log.ts";
import { questionOf } from "./question.ts";
import { historiesOf, nodeAt, talkersIn } from "./talkers.ts";

// A guard is no type of node, so it is known by its place: before the agents, with a way out that leads to none of them.

function contains(node: PlanNode, test: (node: PlanNode) => boolean): boolean {
  const { items, child } = featuresOf(node);
  return (
    test(node) || (items ? [items.each] : (child?.graph.nodes ?? [])).some((each) => contains(each, test))
  );
}

const fails = (node: PlanNode): boolean => featuresOf(node).end?.fail !== undefined;
const callsTools = (node: PlanNode): boolean => Boolean(featuresOf(node).tools?.length);

/** Code can read the message unseen, and any node that reads it can throw. */
const mayCheck = (node: PlanNode): boolean =>
  contains(node, (each) => {
    const { handler, program } = featuresOf(each);
    return Boolean(handler ?? program) || pathsIn(each).some(([root]) => root !== "vars");
  });

/** Whether a guard on the way to the agents has refused, or has yet to finish. */
function isHeldUp(graph: GraphPlan, prefix: string, field: string, log: TurnLog): boolean {
  const talks = (node: PlanNode): boolean => talkersIn(node, field).length > 0;
  const toTalk = leadingTo(graph, talks);
  const toWork = leadingTo(graph, (node) => talks(node) || contains(node, callsTools));
  const byId = new Map(graph.nodes.map((node) => [node.id, node]));
  const reached = new Set(graph.start);
  for (const id of reached) {
    const node = byId.get(id);
    if (!node || !toTalk.has(id)) continue;
    const choice = log.choices.get(prefix + id);
    if (talks(node)) {
      const { child } = featuresOf(node);
      if (node.when !== undefined || (child && isHeldUp(child.graph, `${prefix}${id}/`, field, log)))
        return true;
      continue;
    }
    if (choice === undefined && (contains(node, fails) || mayCheck(node))) return true;
    const open = node.choices?.filter(({ name }) => choice === undefined || name === choice);
    if (open?.some(({ to }) => !to.some((next) => toWork.has(next)))) return true;
    for (const next of open?.flatMap(({ to }) => to) ?? node.next) reached.add(next);
  }
  return false;
}

/** Whether a guard that runs beside the agents could still have failed the run, or was about to. */
function isCheckedBeside(plan: GraphPlan, field: string, log: TurnLog): boolean {
  const toTalk = leadingTo(plan, (node) => talkersIn(node, field).length > 0);
  const toRefusal = leadingTo(plan, fails);
  return plan.nodes.some(({ id, choices }) => {
    if (!plan.start.includes(id) || toTalk.has(id) || !toRefusal.has(id)) return false;
    const choice = log.choices.get(id);
    const to = choices?.find(({ name }) => name === choice)?.to ?? [];
    return choice === undefined || plan.nodes.some((node) => to.includes(node.id) && fails(node));
  });
}

/** Whether the agents get the input's text only as something else has rewritten it, such as a redactor. */
function isRewritten(plan: GraphPlan, field: string, input: JsonObject, { content }: JsonObject): boolean {
  const names = Object.keys(input).filter((name) => getOwn(input, name) === content);
  const agents = plan.nodes.filter((node) => talkersIn(node, field).length > 0);
  const takesAsItIs = (node: PlanNode): boolean => {
    const { chat, child } = featuresOf(node);
    const template = toText(chat?.prompt ?? child?.with ?? "").replace(/\s/g, "");
    const forms = names.flatMap((name) => [`{{input.${name}}}`, `{{input["${name}"]}}`]);
    return plan.start.includes(node.id) || forms.some((form) => template.includes(form));
  };
  // One without a prompt reads what a node before it has added to the history.
  const isAddedAsItIs = ({ set = {} }: PlanNode): boolean =>
    pathsIn(getOwn(set, field)).some(([root]) => root === "input");
  return (
    names.length > 0 && agents.length > 0 && !agents.some(takesAsItIs) && !plan.nodes.some(isAddedAsItIs)
  );
}

/** Whether an agent that talks in this history has begun. */
function hasTalked(plan: GraphPlan, field: string, paths: Iterable<string>): boolean {
  const talkers = plan.nodes.flatMap((node) => talkersIn(node, field));
  return [...paths].some((path) => talkers.includes(nodeAt(plan, path) as PlanNode));
}

/**
 * Whether the user's message must be kept from later models: a guard refused it, or the turn ended before a guard had
 * let it through. Otherwise a message that is sent and then stopped would get past any guard.
 */
export function isWithheld(
  plan: GraphPlan,
  field: string,
  log: TurnLog,
  { input, question, error }: { input: JsonObject; question: JsonObject; error: ErrorInfo | undefined },
): boolean {
  const isRefusal = error?.code === "graph-failed";
  if (isCheckedBeside(plan, field, log)) return true;
  if (!hasTalked(plan, field, log.prompts.keys()))
    return isRefusal || isHeldUp(plan, "", field, log) || isRewritten(plan, field, input, question);
  if (!isRefusal) return false;
  // A guard may run beside the agents. One that follows an agent has refused the answer instead.
  const [refuser] = (error.node ?? "").split("/");
  const toRefusal = leadingTo(plan, ({ id }) => id === refuser);
  return !plan.nodes.some((node) => toRefusal.has(node.id) && talkersIn(node, field).length > 0);
}

/** The same for a run in progress, if it were stopped now. */
export function isBeingChecked(plan: GraphPlan, log: TurnLog, input: JsonObject): boolean {
  return [...historiesOf(plan)].some(([field, talkers]) => {
    const question = questionOf(plan, talkers, { input, prompt: undefined, written: [] });
    return isWithheld(plan, field, log, { input, question, error: undefined });
  });
}

/** The user's message, if a guard kept it from the agents or rewrote it. The guard's own tool calls may quote it. */
export function unseenInput(plan: GraphPlan, log: TurnLog, input: JsonObject): Json[] {
  return [...historiesOf(plan)].flatMap(([field, talkers]) => {
    const question = questionOf(plan, talkers, { input, prompt: undefined, written: [] });
    const isUnseen =
      isWithheld(plan, field, log, { input, question, error: undefined }) ||
      isRewritten(plan, field, input, question);
    return isUnseen ? [question.content ?? null] : [];
  });
}
