import { getOwn, isObject, type Json, type JsonObject, mapValues, toText } from "@graph/spec/json";
import { featuresOf, type GraphPlan, type PlanNode, visibilityOf } from "@graph/spec/plan";
import type { FieldChange, ThreadEntry } from "../extensions/writes.ts";
import { leadingTo } from "../scheduler/leading-to.ts";
import { carriersOf } from "./carriers.ts";
import type { Finished, TurnLog } from "./log.ts";
import { inPrompt } from "./question.ts";
import { withoutQuotes } from "./quotes.ts";
import { historiesOf, nodeAt } from "./talkers.ts";

const prefixOf = (path: string): string => path.slice(0, path.lastIndexOf("/") + 1);

/** The graph whose nodes have paths with this prefix, and its node that is or contains the agent at `talker`. */
function placeOf(plan: GraphPlan, prefix: string, talker: string): [GraphPlan, PlanNode] | undefined {
  const owner = prefix === "" ? undefined : nodeAt(plan, prefix.slice(0, -1));
  const graph = owner ? featuresOf(owner).child?.graph : plan;
  if (!graph || !talker.startsWith(prefix)) return undefined;
  const agent = nodeAt(graph, talker.slice(prefix.length).split("/")[0] as string);
  return agent && [graph, agent];
}

/** Whether a choice cut an agent's answer off from the output, to which another choice would have led it. */
function cutsOff(plan: GraphPlan, { node: path, choice }: Finished, talker: string): boolean {
  const judge = nodeAt(plan, path);
  const place = placeOf(plan, prefixOf(path), talker);
  if (!place || !judge?.choices || featuresOf(judge).handoff) return false;
  const [graph, agent] = place;
  const taken = judge.choices.find(({ name }) => name === choice)?.to ?? [];
  // A person who reads an answer and writes back is talking with the agent.
  if (featuresOf(judge).question && choice !== "reject" && taken.includes(agent.id)) return false;
  const { outputs } = carriersOf(graph, agent);
  // A way back through the agent is for another answer.
  const others = { ...graph, nodes: graph.nodes.filter((node) => node !== agent) };
  const toOutput = leadingTo(others, (node) => outputs.includes(node));
  const passes = (to: readonly string[]): boolean => to.some((next) => toOutput.has(next));
  return !passes(taken) && judge.choices.some(({ to }) => passes(to));
}

/** Whether the run ended without the agent's last answer, though an output was there to give it. */
function isLeftOut(plan: GraphPlan, log: TurnLog, talker: string, output: Json): boolean {
  for (const prefix of new Set(["", prefixOf(talker)])) {
    const place = placeOf(plan, prefix, talker);
    if (!place) continue;
    const [graph, agent] = place;
    const { outputs, isThroughCode } = carriersOf(graph, agent);
    const hasRun = ({ id }: PlanNode): boolean =>
      log.choices.has(prefix + id) && !log.passedOver.has(prefix + id);
    // An agent that chooses has sent its own words elsewhere.
    const hasChosen =
      agent.choices && log.choices.get(prefix + agent.id) !== featuresOf(agent).handoff?.default;
    if (outputs.length === 0 || hasChosen) continue;
    if (!outputs.some(hasRun)) return true;
    const judges = (node: PlanNode): boolean =>
      agent.next.includes(node.id) && Boolean(node.choices && featuresOf(node).handler);
    if (isThroughCode && typeof output === "string" && graph.nodes.some(judges)) return true;
  }
  return false;
}

/** What an agent answered in a visit, unless the user may have read it as it was written. */
function privateAnswer(
  plan: GraphPlan,
  step: Finished,
  field: string,
  talkers: PlanNode[],
): Json | undefined {
  const node = nodeAt(plan, step.node) as PlanNode;
  if (!talkers.includes(node) || visibilityOf(plan, step.node).text) return undefined;
  const added = step.writes.find(([name]) => name === field)?.[1] as JsonObject[] | undefined;
  return added?.findLast(({ role }) => role === "assistant")?.content || undefined;
}

/** In a run that did not finish, a guard may have blocked any of these, or never have seen it. */
export function privateAnswers(plan: GraphPlan, { finished }: TurnLog): Json[] {
  return [...historiesOf(plan)].flatMap(([field, talkers]) =>
    finished.map((step) => privateAnswer(plan, step, field, talkers) ?? null),
  );
}

/** The answers that a guard blocked, in a run that succeeded. */
export function blockedAnswers(plan: GraphPlan, log: TurnLog, output: Json): Set<Json> {
  const blocked = new Set<Json>();
  for (const [field, talkers] of historiesOf(plan)) {
    /** By path, each agent's latest answer. */
    const said = new Map<string, Json>();
    for (const step of log.finished) {
      for (const [path, text] of said) {
        if (path === step.node || !cutsOff(plan, step, path)) continue;
        blocked.add(text);
        said.delete(path);
      }
      const answer = privateAnswer(plan, step, field, talkers);
      if (answer !== undefined) said.set(step.node, answer);
    }
    for (const [path, text] of said)
      if (isLeftOut(plan, log, path, output)) blocked.add(text);
      // The same words may have been let through at another time.
      else blocked.delete(text);
  }
  for (const text of blocked)
    if (JSON.stringify(output).includes(JSON.stringify(toText(text)).slice(1, -1))) blocked.delete(text);
  return blocked;
}

/** A run's changes without those answers. Their tool calls stay, and the last has the text that the run gave in its place. */
export function withoutBlocked(
  plan: GraphPlan,
  { prompts }: TurnLog,
  blocked: ReadonlySet<Json>,
  changes: ThreadEntry,
  output: Json,
): ThreadEntry {
  const kept = { ...changes };
  const isBlocked = (message: Json | undefined): boolean =>
    isObject(message) && message.role === "assistant" && blocked.has(message.content as Json);
  const withFiles = new Set([...prompts.values()].filter(({ attachments }) => attachments));
  const cleared = (message: Json, next: Json | undefined): Json => {
    if (!isObject(message)) return message;
    if (!isBlocked(message)) {
      // A prompt's files are noted with its answer as that was written, so they must move into the message.
      const prompt = isBlocked(next)
        ? [...withFiles].find(({ text }) => text === message.content)
        : undefined;
      if (prompt) withFiles.delete(prompt);
      const whole: JsonObject = { ...message, ...(prompt && inPrompt(prompt)) };
      return mapValues(whole, (value, key) => (key === "role" ? value : withoutQuotes(value, blocked)));
    }
    const steps = (message.steps as JsonObject[] | undefined)?.map(({ calls = [] }) => ({ calls }));
    const content = next === undefined && typeof output === "string" ? output : "";
    return { ...message, content, ...(steps && { steps }), isBlocked: true };
  };
  for (const field of historiesOf(plan).keys()) {
    const change = getOwn(changes, field);
    if (change) kept[field] = mapAdded(change, cleared);
  }
  return kept;
}

function mapAdded(change: FieldChange, map: (message: Json, next: Json | undefined) => Json): FieldChange {
  const all = (list: readonly Json[]): Json[] => list.map((each, at) => map(each, list[at + 1]));
  if ("value" in change) return { value: all(change.value as Json[]) };
  if ("append" in change) return { ...change, append: all(change.append) };
  const mapped = all(Object.values(change.patch));
  return { ...change, patch: mapValues(change.patch, () => mapped.shift() as Json) };
}
