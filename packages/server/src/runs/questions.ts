import type { JournalEvent, Runtime, StoredRun, Wait } from "@graph/runtime";
import type { JsonObject } from "@graph/spec/json";
import { type CompiledGraph, compileGraph, findNode, needsOf } from "@graph/spec/plan";
import { insertedIn, type Span } from "./inserted.ts";

/** How a wait ended. `stopped` is for one whose work was cancelled, or was no longer wanted. */
interface Outcome {
  by: "person" | "timeout" | "stopped";
  at: number;
  answer?: JsonObject;
}

/** A wait, open or over, with all that a person should know of it. */
export interface Question extends Wait {
  since: number;
  /** The values in a prompt that an author wrote. */
  inserted?: Span[];
  deadline?: number;
  onTimeout?: string;
  outcome?: Outcome;
}

function questionOf(event: Wait & { at: number }, attemptedAt: number, root: CompiledGraph): Question {
  const { id, node, kind, prompt, choices, form, tool, args, at } = event;
  const question = { id, node, kind, prompt, choices, form, tool, args, since: at };
  const asker = kind === "human" ? findNode(root, node).node : undefined;
  if (!asker?.features.question) return question;
  const { timeout, prompt: template } = { prompt: "", ...asker.plan };
  return {
    ...question,
    needs: needsOf(asker),
    inserted: insertedIn(prompt, template),
    deadline: timeout === undefined ? undefined : attemptedAt + timeout,
    onTimeout: asker.features.waits?.choiceOnTimeout,
  };
}

function questionsIn(journal: JournalEvent[], root: CompiledGraph): Question[] {
  const questions: Question[] = [];
  const open = new Map<number, Map<string, Question>>();
  const startedAt = new Map<number, number>();
  const close = (task: number, outcome: (question: Question) => Outcome): void => {
    for (const question of open.get(task)?.values() ?? []) question.outcome = outcome(question);
    open.delete(task);
  };
  for (const event of journal) {
    const { at } = event;
    const stopped = (): Outcome => ({ by: "stopped", at });
    // A failed run's waits open again when it is resumed.
    if (event.event === "run_end" && event.status !== "failed")
      for (const task of open.keys()) close(task, stopped);
    if (!("task" in event)) continue;
    const { task } = event;
    if (event.event === "wait") {
      const question = questionOf(event, startedAt.get(task) ?? at, root);
      questions.push(question);
      open.set(task, (open.get(task) ?? new Map()).set(event.id, question));
    } else if (event.event === "answer") {
      const question = open.get(task)?.get(event.id);
      if (question) question.outcome = { by: "person", at, answer: event.value };
      open.get(task)?.delete(event.id);
    } else if (event.event === "wake")
      close(task, ({ deadline }) => (deadline === undefined ? stopped() : { by: "timeout", at: deadline }));
    else if (["result", "failure", "skipped", "aborted"].includes(event.event)) close(task, stopped);
    else if (event.event === "start") startedAt.set(task, at);
  }
  return questions;
}

const MOST_KEPT = 1000;

/** Reads what runs have asked. Pages ask again and again, so it reads each journal once for each change. */
export class Questions {
  readonly #runtime: Runtime;
  readonly #known = new Map<string, { version: string; questions: Question[] }>();

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  async of({ id, createdAt, length }: StoredRun): Promise<Question[]> {
    const version = `${createdAt} ${length}`;
    const known = this.#known.get(id);
    if (known?.version === version) return known.questions;
    const journal = await this.#runtime.events(id);
    const hasAsked = journal.some(({ event }) => event === "wait");
    const questions = hasAsked ? questionsIn(journal, compileGraph(await this.#runtime.plan(id))) : [];
    if (this.#known.size >= MOST_KEPT) this.#known.clear();
    this.#known.set(id, { version, questions });
    return questions;
  }
}
