import type { ErrorInfo } from "@graph/spec/errors";
import { getOwn, isObject, type Json, type JsonObject, mapValues, parseExactJson } from "@graph/spec/json";
import { featuresOf, type PlanNode } from "@graph/spec/plan";
import type { Change, JournalEvent, ModelReplyEvent, RunStartEvent } from "../../events.ts";
import { REFUSED } from "../../models/fitting/memory.ts";
import { isSummaryCall, textOf, toolCallKey, toolCallsOf } from "../../models/transcript.ts";
import { behaviourOf } from "../../nodes/index.ts";
import type { GraphIndex } from "./graph-index.ts";
import { hasDirectives } from "./matchers.ts";
import { append } from "./observed.ts";
import { Timeline } from "./timeline.ts";

type Table = "mock" | "tools" | "answers" | "pauses";
type VisitEvent = Extract<JournalEvent, { task: number }>;

/** One entry in a list of answers. It has no `answer` if its work was stopped, or is still waited for. */
interface RecordedAnswer {
  table: Table;
  answer?: JsonObject;
  delayMs?: number;
}

/** Failures of a model node that the recorded replies bring about again. */
const FOLLOWS_FROM_REPLIES = ["invalid-output", "max-turns", "expression-failed"];
const REFUSALS = ["too-few-ok", "max-visits"];
/** Work that was stopped is scripted to take this much longer than the whole run, so that it is stopped again. */
const NEVER_MS = 60_000;

function hasFallbacks(node: PlanNode): boolean {
  const { models, handler, builtIn } = featuresOf(node);
  return !handler && !builtIn && models?.fallbackModels !== undefined;
}

const errorAnswer = ({ node: _node, ...error }: ErrorInfo): JsonObject => ({ $error: error as JsonObject });

/** Turns a journal into the answers that make a run take the same course. */
export class Recording {
  readonly #names: GraphIndex;
  readonly #timeline: Timeline;
  readonly #tables: Record<Table, Map<string, RecordedAnswer[]>> = {
    mock: new Map(),
    tools: new Map(),
    answers: new Map(),
    pauses: new Map(),
  };
  /** By task, then by call: what the current attempt has begun and not finished. */
  readonly #open = new Map<number, Map<string, RecordedAnswer>>();
  readonly #latest = new Map<number, VisitEvent>();
  /**
   * The tool calls in models' replies. Each has the model's spelling of the tool's name until its `tool_call` event
   * gives the real one.
   */
  readonly #asked = new Map<string, { name: string }>();
  /** By task, whether its `when` held. */
  readonly #holds = new Map<number, boolean>();
  /** The calls that were refused for their length, and made again with less. */
  readonly #resent: ReadonlySet<string>;
  readonly #resumes: Json[] = [];
  #script: JsonObject | undefined;
  #hasFailed = false;
  #set: JsonObject | undefined;
  #cancelAfterMs: number | undefined;

  constructor(journal: readonly JournalEvent[], names: GraphIndex) {
    this.#names = names;
    this.#resent = new Set(
      journal.flatMap((event) =>
        event.event === "step" && event.call.endsWith(REFUSED)
          ? `${event.task} ${event.call.slice(0, -REFUSED.length)}`
          : [],
      ),
    );
    this.#timeline = new Timeline((journal[0] as RunStartEvent).at, names.program.plan.limits.maxParallel);
    for (const event of journal) {
      this.#timeline.pass(event);
      if ("mock" in event) this.#script = event.mock;
      if ("task" in event) {
        if (names.callerOf(event.node)) continue;
        this.#read(event, names.node(event.node) as PlanNode);
        this.#latest.set(event.task, event);
      } else if (event.event === "run_end") this.#hasFailed = event.status === "failed";
      else if (event.event === "cancel") this.#cancelAfterMs ??= this.#timeline.mark(event);
      else if (event.event === "run_resume") {
        if (this.#hasFailed) this.#resumes.push(event.set ? { $set: event.set } : "continue");
        else if (event.set) this.#set = { ...this.#set, ...event.set };
        this.#hasFailed = false;
      }
    }
  }

  /** The keys of a case. With `isTimed`, the answers come in the order that they had, which matters if branches raced. */
  keys(isTimed: boolean): Record<string, Json | undefined> {
    const never = { $delay_ms: this.#timeline.length + NEVER_MS };
    const written = ({ table, answer, delayMs }: RecordedAnswer): Json => {
      if (!answer) return never;
      if (isTimed && delayMs && !answer.$timeout) return { $delay_ms: delayMs, ...answer };
      if (Object.keys(answer).some((key) => key !== "$value")) return answer;
      if (table === "pauses") return "continue";
      return hasDirectives(answer.$value) ? answer : (answer.$value ?? null);
    };
    const tables = mapValues(this.#tables, (table, name) => {
      const isAsked = name === "answers" || name === "pauses";
      const lists = [...table].filter(([, answers]) => !isAsked || answers.some(({ answer }) => answer));
      const entry = (recorded: RecordedAnswer): Json =>
        isAsked && !recorded.answer ? { $wait: true } : written(recorded);
      return Object.fromEntries(lists.map(([key, answers]) => [key, answers.map(entry)]));
    });
    const cancel = this.#cancelAfterMs === undefined ? undefined : `${this.#cancelAfterMs}ms`;
    return { ...tables, resumes: this.#resumes, cancel_after: cancel };
  }

  #read(event: VisitEvent, node: PlanNode): void {
    const { node: path, task } = event;
    const work = event.event === "receiving" && this.#open.get(task)?.get("work");
    // Until a signal or a timeout takes its place.
    if (work) work.answer = { $wait: true };
    // A test must not repeat effects, so it scripts the result of such work, and none of the calls inside it.
    const { hasEffects } = behaviourOf(node);
    if (hasEffects && "call" in event && event.call !== node.pause) return;
    // A mock writes its own summaries, and takes a request of any length.
    if ("call" in event && (isSummaryCall(event.call) || this.#resent.has(`${task} ${event.call}`))) return;
    switch (event.event) {
      case "condition":
        this.#holds.set(task, event.holds);
        break;
      case "start":
        this.#open.delete(task);
        if (hasEffects && (this.#holds.get(task) ?? event.visit <= (node.maxVisits ?? Infinity)))
          this.#begin("mock", path, task, "work");
        break;
      case "model_call":
        this.#begin("mock", path, task, event.call);
        break;
      case "model_reply":
        this.#finish(event, event.call, this.#reply(event, node));
        break;
      case "model_error":
        if (event.retryInMs === undefined) this.#finish(event, event.call, errorAnswer(event.error));
        break;
      case "tool_call": {
        const asked = this.#asked.get(`${task} ${event.call}`);
        if (asked) asked.name = event.tool;
        if (this.#names.aliasOf(event.tool)) this.#begin("tools", `${path}/${event.tool}`, task, event.call);
        break;
      }
      case "tool_result":
        if (!this.#names.aliasOf(event.tool)) break;
        this.#begin("tools", `${path}/${event.tool}`, task, event.call);
        this.#finish(
          event,
          event.call,
          event.error ? errorAnswer(event.error) : { $value: event.value ?? null, ...updatesOf(event) },
        );
        break;
      case "wait":
        this.#begin(event.kind === "pause" ? "pauses" : "answers", path, task, event.id);
        break;
      case "answer": {
        const { choice, ...rest } = event.value;
        const value = choice !== undefined && Object.keys(rest).length === 0 ? choice : event.value;
        const isPause = this.#open.get(task)?.get(event.id)?.table === "pauses";
        this.#finish(event, event.id, {
          ...(!isPause && { $value: value }),
          ...(this.#set && { $set: this.#set }),
        });
        this.#set = undefined;
        break;
      }
      case "result":
      case "failure":
        this.#conclude(event, node);
    }
  }

  #conclude(event: Extract<VisitEvent, { event: "result" | "failure" }>, node: PlanNode): void {
    const { node: path, task } = event;
    const { models, toolCall } = featuresOf(node);
    const before = this.#latest.get(task)?.event;
    const [call, recorded] = [...(this.#open.get(task) ?? [])].at(-1) ?? [];
    if (event.derived) {
      const isOfCalledGraph = event.event === "failure" && this.#names.callerOf(event.error.node ?? path);
      if (isOfCalledGraph && call !== undefined) this.#finish(event, call, errorAnswer(event.error));
      if (before !== "wake" || call === undefined) return;
      if (recorded?.table === "answers") this.#finish(event, call, { $timeout: true });
      // A timeout is scripted as an error, unless a fallback model would then answer, which does not happen after a
      // real timeout.
      else if (event.event === "failure" && recorded?.table === "mock" && !hasFallbacks(node))
        this.#finish(event, call, errorAnswer(event.error));
      return;
    }
    if (event.event === "failure" && event.scripted === undefined && REFUSALS.includes(event.error.code)) {
      const isOwn = node.minOk !== undefined || node.when !== undefined;
      if (isOwn && before === "start") {
        this.#forget(path, task);
        return;
      }
    }
    const answer =
      event.event === "result" ? { $value: event.value, ...updatesOf(event) } : errorAnswer(event.error);
    if (event.scripted !== undefined) this.#begin("mock", path, task, "work");
    else if (event.event === "failure" && !FOLLOWS_FROM_REPLIES.includes(event.error.code)) {
      // It failed for want of a key, a budget or a server, before any call was recorded.
      if (models && !behaviourOf(node).hasEffects && before !== "model_error")
        this.#begin("mock", path, task, "work");
      if (toolCall && before !== "tool_result")
        this.#begin("tools", `${path}/${toolCall.tool}`, task, "work");
    }
    this.#finish(event, "work", answer);
  }

  #reply(event: ModelReplyEvent, node: PlanNode): JsonObject {
    if (event.made) return { $value: event.made };
    const text = textOf(event.parts);
    const calls = toolCallsOf(event.parts).map(({ name, args }, position) => {
      const call = { name, args };
      this.#asked.set(`${event.task} ${toolCallKey(event, position)}`, call);
      return call;
    });
    if (calls.length > 0) return { ...(text !== "" && { $value: text }), $tool_calls: calls };
    const { handoff } = featuresOf(node);
    // Alone, the name of a choice would take that choice.
    if (handoff && node.choices?.some(({ name }) => name === text))
      return { $value: { choice: handoff.default, text } };
    // To an imported format, a scripted object may mean more than its text does.
    if (featuresOf(node).builtIn && event.scripted !== undefined && objectIn(text)) {
      const answers = [getOwn(this.#script, event.node)].flat();
      const answer = answers[Math.min(event.scripted, answers.length - 1)];
      if (isObject(answer) && !hasDirectives(answer)) return { $value: answer };
    }
    // An object is easier to read than its JSON text.
    return { $value: (behaviourOf(node).repliesAreJson && objectIn(text)) || text };
  }

  /** Work that was cut off by a crash or a failure elsewhere is begun twice, and has one answer. */
  #begin(table: Table, key: string, task: number, call: string): void {
    const open = this.#open.get(task) ?? new Map<string, RecordedAnswer>();
    this.#open.set(task, open);
    if (open.has(call)) return;
    const recorded = { table };
    open.set(call, recorded);
    append(this.#tables[table], key, recorded);
  }

  /** The visit failed before its work began, so it takes no answer. */
  #forget(path: string, task: number): void {
    const unused = this.#open.get(task)?.get("work");
    const answers = this.#tables.mock.get(path);
    if (!unused || !answers) return;
    this.#open.delete(task);
    answers.splice(answers.lastIndexOf(unused), 1);
    if (answers.length === 0) this.#tables.mock.delete(path);
  }

  #finish(event: VisitEvent, call: string, answer: JsonObject): void {
    const open = this.#open.get(event.task);
    const recorded = open?.get(call);
    if (!recorded) return;
    open?.delete(call);
    recorded.answer = answer;
    recorded.delayMs = this.#timeline.delayOf(event);
  }
}

function updatesOf({ writes }: { writes?: readonly Change[] }): JsonObject {
  return writes ? { $update: writes.map(([field, value]) => ({ [field]: value })) } : {};
}

function objectIn(text: string): JsonObject | undefined {
  try {
    const value = parseExactJson(text, "The answer");
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
