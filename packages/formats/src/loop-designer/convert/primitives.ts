import { type JsonObject, toText } from "@graph/spec/json";
import { type Keys, literal } from "../../converting/syntax.ts";
import { costOf, type LoopNode } from "../graph.ts";
import { GOAL } from "../names.ts";
import { MAX_TASKS, toolTurnsOf } from "../plan/parts.ts";
import { LONGEST_TEXT } from "../record/shorten.ts";
import {
  ACT_TASK,
  CRITIC,
  PLANNER,
  RESEARCH_TASK,
  ROUTER,
  revision,
  SYSTEM,
  withFields,
} from "../wording.ts";
import { isRoute, type Walk } from "./walk.ts";

/** Nodes of version 1, by id. */
export type Steps = [id: string, keys: Keys][];

const GOAL_TEXT = `results.${GOAL}`;
export const BANNER = `{{ ${GOAL_TEXT} }}`;

const STRICT = "An answer that strays from the fields that it was asked for now counts as unusable.";
const NOT_RETRIED = "It is not retried, since an answer that it took before could now be asked for again.";

const quote = (text: string): string => JSON.stringify(text);
/** A paragraph that is there only if the value has text. */
const optional = (heading: string, value: string): string =>
  `{{ ${value} in [null, ""] ? "" : ${quote(`\n\n${heading}`)} + ${value} }}`;
const feedbackFor = (node: LoopNode, walk: Walk): string =>
  walk.hasFeedback(node) ? optional(revision(""), `${walk.state}feedback`) : "";

export const policyOf = (node: LoopNode): Keys => ({
  units: costOf(node) || undefined,
  retry: node.retries || undefined,
  on_failure: node.skips ? "skip" : undefined,
});

/** Why the node fails whenever it runs. */
export function faultOf({ primitive, config, budget, branches }: LoopNode): string | undefined {
  if (primitive === "prompt" && !(typeof config.text === "string" && config.text.trim()))
    return "prompt node requires config: {'text': '<prompt>'}";
  if (primitive === "parallel" && branches.length === 0) return "parallel node requires 'branches'";
  if (primitive === "route" && budget === 0 && !config.pinned && !config.fallback)
    return "a route with a budget of 0 cannot ask the model, and needs a 'fallback'";
  return undefined;
}

/** Any primitive but `parallel`. Each writes its ports to the state. */
export function convertPrimitive(node: LoopNode, walk: Walk, next: string): Steps {
  const own = (keys: Keys): Steps => [[walk.id(node), { ...keys, next }]];
  switch (node.primitive) {
    case "prompt": {
      const set = { context: "{{ result }}", conversation: "{{ result }}" };
      return own({ type: "transform", value: literal(toText(node.config.text)), set });
    }
    case "research": {
      const task = literal(toText(node.config.task)) || `${RESEARCH_TASK}\n\n${BANNER}`;
      const context =
        walk.has(node, "context") === "never" ? "" : optional("Prior context:\n", `${walk.state}context`);
      const reply = "{{ result.trim() }}";
      return own({ ...executor(node, walk, task + context), set: { context: reply, result: reply } });
    }
    case "act":
      return own({ ...executor(node, walk, taskOf(node, walk)), set: { result: "{{ result }}" } });
    case "critic":
      return own(critic(node, walk));
    case "gate":
      return own({ type: "transform", value: `{{ ${walk.state}verdict.pass }}` });
    case "merge":
      return own(merge(node, walk));
    case "plan":
      return plan(node, walk, next);
    default:
      return route(node, walk, next);
  }
}

function executor(node: LoopNode, walk: Walk, prompt: string): Keys {
  if (walk.around.tools.length > 0) {
    walk.list("The model is no longer told when its rounds of tool calls are running out.", node);
    if (node.retries > 0)
      walk.list("A retry goes on from the call that failed, and does not start the task again.", node);
    if (walk.follows(node, ({ primitive }) => primitive === "research" || primitive === "act"))
      walk.list("The model sees the earlier tasks and their answers, but no longer their tool calls.", node);
  }
  if (walk.around.repeats)
    walk.list("On a later pass, the model also sees what its branch said in the earlier ones.", node);
  return {
    type: "agent",
    system: SYSTEM,
    history: `${walk.around.fieldPrefix}conversation`,
    prompt,
    tools: walk.around.tools,
    max_turns: toolTurnsOf(costOf(node)).most + 1,
    on_max_turns: "answer",
    on_max_tokens: "answer",
    ...policyOf(node),
  };
}

function taskOf(node: LoopNode, walk: Walk): string {
  const [task, hasPlan] = [toText(node.config.task), walk.has(node, "plan")];
  if (hasPlan === "never")
    return literal(task) || `${ACT_TASK}\n\n${BANNER}\n\nContext:\n{{ ${walk.state}context }}`;
  walk.list("It is given the whole plan in one conversation, and not task by task.", node);
  const intro = "Carry out this plan, and reply with the answer of its last task:\n";
  if (hasPlan === "always") return `${intro}{{ ${walk.state}plan }}`;
  const usual = task
    ? quote(task)
    : `${quote(`${ACT_TASK}\n\n`)} + ${GOAL_TEXT} + "\\n\\nContext:\\n" + ${walk.state}context`;
  return `{{ ${walk.state}plan != null ? ${quote(intro)} + ${walk.state}plan : ${usual} }}`;
}

function critic(node: LoopNode, walk: Walk): Keys {
  walk.list(STRICT, node);
  // Where a failure does not end the run, refusing an answer that was good before could send the walk another way.
  const isLenient = node.skips || node.retries > 0 || walk.around.prefix !== "";
  const output: JsonObject = isLenient
    ? { decision: "pass|fail|Pass|Fail|PASS|FAIL", "feedback?": "string" }
    : { decision: "pass|fail", feedback: "string" };
  if (isLenient) walk.list("The schema that the model is sent is looser.", node);
  return {
    type: "agent",
    system: withFields(CRITIC, ["decision", "feedback"]),
    prompt: `${BANNER}\n\nResult:\n{{ ${walk.state}result }}`,
    output,
    repairs: 0,
    ...policyOf(node),
    set: {
      verdict: {
        pass: '{{ result.decision.lowerAscii() == "pass" }}',
        reason: '{{ has(result.feedback) ? result.feedback.trim() : "" }}',
      },
    },
  };
}

function plan(node: LoopNode, walk: Walk, next: string): Steps {
  const check = walk.step("check", node);
  if (node.retries > 0)
    walk.list(`A plan with no tasks, or more than ${MAX_TASKS}, is not asked for again.`, node);
  const asking = {
    type: "agent",
    system: PLANNER,
    prompt: BANNER + feedbackFor(node, walk),
    on_max_tokens: "answer",
  };
  const hasTasks = `!previous.matches(${quote(String.raw`^[^\[]*\[\s*\][^\]]*$`)})`;
  const isShort = `size(previous.split('"description"')) <= ${MAX_TASKS + 1}`;
  const checking = {
    type: "gate",
    description: `A plan has 1 to ${MAX_TASKS} tasks.`,
    rules: [{ if: `previous != null && ${hasTasks} && ${isShort}`, choice: "usable" }],
    on_failure: node.skips ? { next } : undefined,
    set: { plan: "{{ previous }}" },
    next: { usable: next },
  };
  return [
    [walk.id(node), { ...asking, ...policyOf(node), next: check }],
    [check, checking],
  ];
}

/** The state field in which a route keeps what it hands to a merge. */
const handedBy = ({ position }: LoopNode): string => `routed_${position}`;

function merge(node: LoopNode, walk: Walk): Keys {
  const lists = node.sources.map((source) => {
    const result = walk.result(source);
    const isSure = !source.skips && !walk.guardOf(source) && !walk.isJumped(source);
    const isAbsent = [walk.repeats(source) && walk.pruned(source), `${result} == null`]
      .filter(Boolean)
      .join(" || ");
    if (faultOf(source)) return "[]";
    if (isRoute(source)) return `[${walk.state}${handedBy(source)}]`;
    const texts =
      source.primitive === "parallel"
        ? `${result}.filter(text, text != null)`
        : `[${result}${source.primitive === "research" ? ".trim()" : ""}]`;
    return isSure ? texts : `(${isAbsent} ? [] : ${texts})`;
  });
  const said = (texts: string, label: string): string =>
    `${texts}.filter(text, text.trim() != "").map(text, {"role": "assistant", "content": ${label}text})`;
  const all = lists.length === 1 ? (lists[0] as string) : `(${lists.join(" + ")})`;
  const conversation = node.config.labeled
    ? node.sources.map(({ id }, at) => said(lists[at] as string, `${quote(`[${id}] `)} + `)).join(" + ")
    : said(all, "");
  return {
    type: "transform",
    value: `{{ ${node.sources.length > 0 ? `${all}.join("\\n\\n")` : '""'} }}`,
    set: {
      context: "{{ result }}",
      result: "{{ result }}",
      conversation: `{{ ${lists.length > 0 ? conversation : "[]"} }}`,
    },
  };
}

/** Every choice leads on along the chain, where the gate before each arm reads it. */
function route(node: LoopNode, walk: Walk, next: string): Steps {
  const { options, pinned, fallback } = node.config as {
    options: JsonObject;
    pinned?: string;
    fallback?: string;
  };
  const arms = Object.keys(options);
  const choiceFor = (arm: string): string => walk.id(node.targets.find(({ id }) => id === arm) as LoopNode);
  const latest = (otherwise: string): string =>
    walk.has(node, "context") === "always"
      ? `${walk.state}context`
      : `(${walk.state}context != null ? ${walk.state}context : ${walk.state}result != null ? ${walk.state}result : ${otherwise})`;
  const handed = `{{ ${latest(GOAL_TEXT)} }}`;
  const deciding = {
    set: { context: handed, result: handed, [handedBy(node)]: handed },
    next: Object.fromEntries(arms.map((arm) => [choiceFor(arm), next])),
  };
  const fixed = pinned ?? (node.budget === 0 ? fallback : undefined);
  if (fixed)
    return [
      [
        walk.id(node),
        { type: "gate", pinned: choiceFor(fixed), units: costOf(node) || undefined, ...deciding },
      ],
    ];

  // A gate that asks a model would take "Left" for "left", and run an arm where the original fails or falls back.
  const check = walk.step("check", node);
  walk.list(STRICT, node);
  walk.list(
    `Its schema is written another way, and a context of over ${LONGEST_TEXT} characters is sent whole.`,
    node,
  );
  if (fallback && node.retries > 0) walk.list(NOT_RETRIED, node);
  const listed = arms.map((arm) => `- ${arm}: ${options[arm]}`).join("\n");
  const output: JsonObject = fallback
    ? { choice: { type: "string", examples: arms }, "reason?": "string" }
    : {
        choice: { type: "string", anyOf: [{ type: "string", enum: arms }], examples: arms },
        reason: { type: "string", minLength: 1 },
      };
  const asking = {
    type: "agent",
    system: withFields(ROUTER, ["choice", "reason"]),
    prompt: `${BANNER}${optional("Context:\n", latest("null"))}${feedbackFor(node, walk)}\n\nOptions:\n${literal(listed)}`,
    output,
    repairs: 0,
    ...policyOf(node),
    ...(fallback && { retry: undefined, on_failure: { next: check } }),
    next: check,
  };
  const chose = (arm: string): string => `previous.choice.trim() == ${quote(arm)}`;
  const rules = arms.map((arm) => ({
    if: `has(previous.reason) && previous.reason.trim() != "" && ${chose(arm)}`,
    choice: choiceFor(arm),
  }));
  if (fallback) {
    const isUnknown = `has(previous.choice) ? !(previous.choice.trim() in ${JSON.stringify(arms)})`;
    const isNoJson = 'previous.code == "answer-cut" || previous.message.endsWith("It is not a JSON object.")';
    rules.push({ if: `${isUnknown} : ${isNoJson}`, choice: choiceFor(fallback) });
  }
  return [
    [walk.id(node), asking],
    [check, node.skips ? orNone(deciding, rules, next, walk) : { type: "gate", rules, ...deciding }],
  ];
}

/** A route that fails under `skip` takes no arm, and writes nothing. */
function orNone(deciding: { set: Keys; next: Keys }, rules: JsonObject[], next: string, walk: Walk): Keys {
  const set = Object.entries(deciding.set).map(([field, value]) => [
    field,
    `{{ result.choice == "_none" ? ${walk.state}${field} : ${String(value).slice(3)}`,
  ]);
  return {
    type: "gate",
    rules,
    default: "_none",
    set: Object.fromEntries(set),
    next: { ...deciding.next, _none: next } as JsonObject,
  };
}
