import type { FormatContext, Message } from "@graph/runtime";
import { describeValue, GraphError } from "@graph/spec/errors";
import { getOwn } from "@graph/spec/json";
import { presetOf, RUN_SLOTS, type RunSlot, unknownComponent } from "../components.ts";
import { MAX_TASKS } from "../plan/parts.ts";
import { DEFAULT_TASK_BUDGET, type Port } from "../primitives.ts";
import { revision, SYSTEM } from "../wording.ts";
import type { Evaluation, Goal, Registered, SlotImplementations, Task } from "./slot-types.ts";
import { BUILT_IN, bannerOf } from "./slots.ts";

const EVALUATIONS: readonly Evaluation[] = ["complete", "continue", "replan"];

export const fromUser = (content: string): Message => ({ role: "user", content });

/** The run's components, its blackboard and its conversation, as one visit sees them. */
export class Agent {
  readonly context: FormatContext;
  readonly #registered: Registered;
  /** What this visit has added, which the state shows only once the visit is over. */
  readonly #said: Message[] = [];

  constructor(context: FormatContext, registered: Registered) {
    this.context = context;
    this.#registered = registered;
  }

  /** A branch has as its input what the root has in its state. */
  get goal(): Goal {
    return this.context.input.goal ?? this.context.state.goal;
  }

  get banner(): string {
    return bannerOf(this.goal);
  }

  /** What the critic said at the latest jump back. */
  get feedback(): string | null {
    return this.context.state.feedback ?? this.context.input.feedback ?? null;
  }

  /** The latest value that any node wrote, or null. */
  read(port: Port): FormatContext["state"][Port] {
    const { state, input } = this.context;
    return state.ports[port] ?? (port === "context" ? input.context : null) ?? null;
  }

  say(messages: readonly Message[]): void {
    for (const message of messages) this.#said.push(message);
    if (messages.length > 0) this.context.update({ conversation: messages });
  }

  async resolveGoal(): Promise<Goal> {
    // An unknown alias must fail the run before anything is spent.
    for (const slot of RUN_SLOTS) this.#slot(slot);
    const given = { message: this.context.input.message, history: this.#history() };
    const goal = await this.#slot("goal_resolver")(given, this.context);
    if (typeof goal?.intent !== "string")
      throw wrongResult("goal_resolver", 'an object with an "intent"', goal);
    return goal;
  }

  async plan(): Promise<Task[]> {
    const { goal, banner, feedback } = this;
    const tasks = await this.#slot("planner")({ goal, banner, feedback }, this.context);
    if (!Array.isArray(tasks) || tasks.some((task) => typeof task?.description !== "string"))
      throw wrongResult("planner", 'a list of objects with a "description"', tasks);
    if (tasks.length === 0 || tasks.length > MAX_TASKS)
      throw new GraphError(
        "invalid-output",
        `the plan has ${tasks.length} tasks, and must have 1 to ${MAX_TASKS}`,
      );
    return tasks.map(({ id, description, success_criteria = "", budget = DEFAULT_TASK_BUDGET }, index) => ({
      id: id || `t${index + 1}`,
      description,
      success_criteria,
      budget,
    }));
  }

  async execute(task: Task): Promise<string> {
    const { input, state } = this.context;
    const conversation = this.#slot("memory")([
      ...this.#history(),
      fromUser(this.banner),
      ...(input.feedback ? [fromUser(revision(input.feedback))] : []),
      ...state.conversation,
      ...this.#said,
      fromUser(task.description),
    ]);
    const reply = await this.#slot("executor")(
      { task, goal: this.goal, system: SYSTEM, conversation },
      this.context,
    );
    if (typeof reply === "string") return reply;
    if (typeof reply?.text !== "string") throw wrongResult("executor", "text, or { text, messages }", reply);
    this.say(reply.messages ?? []);
    return reply.text;
  }

  async evaluate(task: Task, result: string): Promise<Evaluation> {
    const evaluation = await this.#slot("evaluator")({ task, result, goal: this.goal }, this.context);
    if (!EVALUATIONS.includes(evaluation))
      throw wrongResult("evaluator", `one of ${EVALUATIONS.join(", ")}`, evaluation);
    return evaluation;
  }

  /** The client's own, or else the thread's. A branch has neither. */
  #history(): Message[] {
    const turns: { role: string; content: string }[] =
      this.context.input.conversation ?? this.context.state.history ?? [];
    return turns.flatMap(({ role, content }) =>
      content ? { role: role === "user" ? role : "assistant", content } : [],
    );
  }

  #slot<Slot extends RunSlot>(slot: Slot): SlotImplementations[Slot] {
    const { vars } = this.context;
    const alias: string = vars[slot] || presetOf(vars.preset)[slot];
    const registered = this.#registered[slot];
    const found = registered?.get(alias) ?? getOwn<SlotImplementations[Slot]>(BUILT_IN[slot], alias);
    if (!found)
      throw unknownComponent(slot, alias, [...Object.keys(BUILT_IN[slot]), ...(registered?.keys() ?? [])]);
    return found;
  }
}

function wrongResult(slot: RunSlot, wanted: string, given: unknown): GraphError {
  return new GraphError(
    "invalid-output",
    `the ${slot} must give ${wanted}, and gave ${describeValue(given)}`,
  );
}
