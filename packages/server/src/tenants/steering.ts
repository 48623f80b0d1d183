import type { JournalEvent, ResumeOptions } from "@graph/runtime";
import { GraphError } from "@graph/spec/errors";
import type { Caller } from "../http/caller.ts";
import type { Parts } from "../parts.ts";
import { staffSignals } from "./staff.ts";
import { viewOf } from "./view.ts";

// How far a tenant may steer a run of its own.

type Answers = Pick<ResumeOptions, "answer" | "answers">;

const forStaff = (what: string): GraphError =>
  new GraphError(
    "forbidden",
    `The ${what} is for staff. It needs the server's token, or one made with --staff.`,
  );

/** A tenant's answers name their waits, so that none can reach a wait that opens after this check. */
export async function answersOf(parts: Parts, caller: Caller, id: string, given: Answers): Promise<Answers> {
  const view = await viewOf(parts, caller, id);
  if (!view || caller.tenant?.isStaff) return given;
  const { questions } = await parts.history.questions(id);
  const answers = { ...given.answers };
  if (given.answer !== undefined) {
    const open = questions.filter(({ outcome }) => !outcome);
    const own = open.filter((wait) => view.mayAnswer(wait));
    if (own.length > 1 || Object.keys(answers).length > 0)
      throw new GraphError(
        "ambiguous-answer",
        'The answer does not say which wait it is for. Give "answers" by id.',
      );
    const wait = own[0] ?? open[0] ?? questions.at(-1);
    if (!wait) throw new GraphError("unknown-wait", `Nothing in run "${id}" waits for an answer.`);
    answers[wait.id] = given.answer;
  }
  const byId = new Map(questions.map((wait) => [wait.id, wait]));
  for (const key of Object.keys(answers)) {
    const wait = byId.get(key);
    if (!wait) throw new GraphError("unknown-wait", `There is no wait "${key}".`);
    if (!view.mayAnswer(wait)) throw forStaff(`wait "${key}"`);
  }
  return { answers };
}

/** A resume that has no answers releases every `pause`, so a tenant's names those that it may release. */
export async function releasesOf(parts: Parts, caller: Caller, id: string): Promise<Answers> {
  const view = await viewOf(parts, caller, id);
  if (!view || caller.tenant?.isStaff) return {};
  const { status, questions } = await parts.history.questions(id);
  const pauses = questions.filter(({ kind, outcome }) => kind === "pause" && !outcome);
  const own = pauses.filter((pause) => view.mayAnswer(pause));
  if (pauses[0] && own.length === 0 && status === "paused") throw forStaff(`wait "${pauses[0].id}"`);
  return { answers: Object.fromEntries(own.map((pause) => [pause.id, {}])) };
}

export async function admitSignal(
  { runtime }: Parts,
  { tenant }: Caller,
  id: string,
  name: string,
): Promise<void> {
  if (tenant && !tenant.isStaff && staffSignals(await runtime.plan(id)).has(name))
    throw forStaff(`signal "${name}"`);
}

/** A fork keeps the input, the answers and the signals, and does again what they led to. So those must all be the tenant's to give. */
export async function admitFork(parts: Parts, caller: Caller, id: string): Promise<void> {
  const view = await viewOf(parts, caller, id);
  if (!view) return;
  if (!(await parts.history.start(id)).isUntrusted)
    throw new GraphError(
      "forbidden",
      `No tenant started run "${id}", so only the server's operator may fork it.`,
    );
  const isOfStaff = (event: JournalEvent): boolean =>
    event.event === "wait" ? !view.mayAnswer(event) : event.event === "receiving" && !view.sees(event.node);
  if ((await parts.runtime.events(id)).some(isOfStaff))
    throw new GraphError(
      "forbidden",
      `Run "${id}" has waited for staff, so only they may fork it. Start a new run.`,
    );
}
