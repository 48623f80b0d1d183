import type { Graph, Provider, RunOptions } from "@graph/runtime";
import type { Database } from "./database.ts";
import { EMPTY_THREAD, fold, type History, type Writes } from "./history.ts";
import type { Order } from "./operator.ts";
import type { Site } from "./site.ts";

type Message = { run?: string; status?: string };

/** A state in which the answer of an unfinished turn says only whose it is. */
export function sketched(state: Writes): Writes {
  const chat = (state.chat as Message[]).map((each) =>
    each.status ? { run: each.run, status: each.status } : each,
  );
  return { ...state, chat };
}

function without(state: Writes, run: string): Writes {
  const chat = state.chat as Message[];
  return { ...state, chat: chat.filter((each, at) => each.run !== run && chat[at + 1]?.run !== run) };
}

/** What the manual says of the thread of these runs. `untold` are those whose calls no finished turn stands for. */
export function threadOf(turns: Database["turns"], runs: readonly (Order & { history: History })[]) {
  const states = new Map<string, Writes>();
  const untold = new Set<string>();
  /** After each turn: the state, and the run of each turn that counts. */
  const steps = [{ state: EMPTY_THREAD as Writes, standing: [] as string[] }];
  let isRewound = false;
  for (const turn of turns) {
    const { state, standing } = steps.at(-1);
    if ("rewindsTo" in turn) {
      if (turn.namespace !== runs[0].namespace || runs[0].mode !== "real") continue;
      const then = steps[turn.rewindsTo];
      const gone = standing.slice(then.standing.length);
      for (const id of gone) untold.add(id);
      steps.push({ state: gone.reduce(without, then.state), standing: then.standing });
      isRewound = true;
      continue;
    }
    const { id, status, question } = turn;
    const run = runs.find((other) => other.id === id && !other.forkOf);
    if (!run) continue;
    const before = run.thread ? without(state, id) : EMPTY_THREAD;
    const after =
      status === "ok"
        ? fold(before, run.history.writes)
        : { ...before, chat: [...(before.chat as Message[]), question, { run: id, status }] };
    if (status === "ok") states.set(id, after);
    if (!run.thread) continue;
    steps.push({ state: after, standing: [...standing, id] });
    untold[status === "ok" ? "delete" : "add"](id);
  }
  return { thread: steps.at(-1).state, states, untold, isRewound };
}

export const LISTENER = {
  graph: 1,
  state: { chat: { type: "array", reduce: "messages", scope: "thread" } },
  nodes: { ask: { type: "agent", model: "ear/any", history: "chat", prompt: "Did it go through?" } },
};

/** Holds what the next turn's model is sent against the bank's books. */
export async function checkTold(
  site: Site,
  listener: Graph,
  options: RunOptions,
  runs: ReadonlySet<string>,
): Promise<void> {
  const { world, bank } = site;
  let told = "";
  const ear: Provider = {
    apiVersion: 1,
    name: "ear",
    async *stream({ messages }) {
      told = messages.map(({ content }) => content).join("\n");
      yield { type: "text", text: "Yes." };
      yield { type: "finish", reason: "stop" };
    },
  };
  const { error } = await site.boot({ providers: [ear] }).runtime.run(listener, "look", options);
  if (error) return world.violate("progress", `The next turn did not succeed: ${error.message}`);
  world.checkHidden(told, "The next turn's request");
  // What a handler does without a tool is unknown to the runtime.
  const paid = bank.receipts.filter(({ run, to }) => runs.has(run) && to !== "dave");
  const unlisted = Number(/pay: (\d+) earlier calls/.exec(told)?.[1] ?? 0);
  const calls = told.match(/pay was called with .*/g) ?? [];
  for (const { from, to } of paid) {
    const made = paid.filter((other) => other.from === from && other.to === to).length;
    const heard = calls.filter((call) => call.includes(`"${from}"`) && call.includes(`"${to}"`)).length;
    if (heard + unlisted < made)
      world.violate("calls-told", `${from} paid ${to} ${made} times, and the model is told of ${heard}.`);
  }
}
