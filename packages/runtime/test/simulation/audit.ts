import { isDeepStrictEqual } from "node:util";
import type { Graph, JournalEvent, RunResult, Runtime } from "@graph/runtime";
import { type History, historyOf, nodeAt } from "./history.ts";
import { type Order, optionsOf } from "./operator.ts";
import type { Site } from "./site.ts";
import { checkTold, sketched, threadOf } from "./thread.ts";
import type { Invariant } from "./world.ts";

/** Graphs for one more turn: one gives the state and the memory, and the other asks a model. */
type Probe = Record<"reader" | "listener", Graph>;

interface Run extends Order {
  stored: RunResult;
  journal: JournalEvent[];
  history: History;
}

/** What a node may fail with, besides an error of ours that begins with "Mishap". */
const FAILURES = [
  "timeout",
  "rejected",
  "invalid-output",
  "max-turns",
  "answer-cut",
  "stream-cut",
  "budget-exceeded",
  "too-few-ok",
];
const ROUNDING = 1e-6;

/** Holds what the runtime says against the books of the bank and the vendor, once all is quiet. */
export async function audit(site: Site, orders: readonly Order[], probe: Probe): Promise<void> {
  const { world, shop, database } = site;
  const { runtime } = site.boot();
  const runs: Run[] = [];
  for (const order of orders.filter(({ id }) => database.inherited.has(id))) {
    const [stored, journal] = [await runtime.get(order.id), await runtime.events(order.id)];
    const run = { ...order, stored, journal, history: historyOf(shop, journal, order.amount, world.word) };
    runs.push(run);
    world.checkHidden(JSON.stringify(stored), `get("${run.id}")`);
    if (run.result) expectSame(site, "replay", run.id, stored, run.result);
    if (stored.status === "cancelled" && !run.isCancelled)
      world.violate("progress", `Nobody cancelled ${run.id}.`);
    checkEffects(site, run);
    checkHeard(site, run);
    checkBill(site, run);
    checkBounds(site, run);
    checkFailures(site, run);
  }
  const groups = new Map<string, Run[]>();
  for (const run of runs.filter(({ mode }) => mode !== "dry")) {
    const name = `${run.mode} ${run.namespace}`;
    groups.set(name, [...(groups.get(name) ?? []), run]);
  }
  for (const group of groups.values()) await checkKept(site, runtime, probe, group);
}

function expectSame(
  { world }: Site,
  invariant: Invariant,
  subject: string,
  found: unknown,
  expected: unknown,
): void {
  const [left, right] = [world.normalised(found), world.normalised(expected)];
  if (left !== right && !isDeepStrictEqual(JSON.parse(left), JSON.parse(right)))
    world.violate(invariant, `${subject} is ${left}, and should be ${right}`);
}

function checkEffects({ world, bank }: Site, { id: run, mode, history, forkOf }: Run): void {
  for (const miscount of history.miscounts) world.violate("effect-once", `In ${run}, ${miscount}.`);
  if (mode === "dry" && bank.receipts.some((receipt) => receipt.run === run))
    world.violate("mode", `The dry run ${run} paid someone.`);
  if (mode !== "real") return;
  for (const { id, facts, value } of history.finished) {
    if (!["pay", "errand", "agent", "code"].includes(facts.kind)) continue;
    const { number, receipts = [number] } = (value ?? {}) as { number?: number; receipts?: number[] };
    const isOwn = (claimed: number): boolean => {
      const receipt = bank.receipts[claimed];
      return receipt?.site.includes(`/${id}.`) && (receipt.run === run || forkOf !== undefined);
    };
    if (receipts.every(isOwn)) bank.checkDistinct(receipts);
    else
      world.violate(
        "effect-once",
        `${id} of ${run} gave ${JSON.stringify(value)}, which the bank did not pay it.`,
      );
  }
}

/** A model that has heard how a call went acts on that, so the call must not be made once more behind its back. */
function checkHeard({ world }: Site, { id, journal }: Run): void {
  const turns = new Map<string, number>();
  for (const event of journal) {
    if (event.event !== "model_reply" && event.event !== "tool_result") continue;
    const [, conversation = "", turn] = /^(model:.*\/)?(\d+)/.exec(event.call) ?? [];
    const name = `${event.task} ${conversation}`;
    if (event.event === "model_reply") turns.set(name, Number(turn));
    else if (Number(turn) < (turns.get(name) ?? 0))
      world.violate(
        "effect-once",
        `${event.node} of ${id} made the call ${event.call} again after its model had gone on.`,
      );
  }
}

function checkBill({ world, vendor, shop }: Site, { id, mode, limits, stored: { usage } }: Run): void {
  const bill = vendor.billOf(id);
  if (mode !== "real") {
    if (bill.calls + bill.dropped > 0) world.violate("mode", `The ${mode} run ${id} called the vendor.`);
    return;
  }
  const reported = { cost: usage.cost ?? Number.NaN, tokens: usage.inputTokens + usage.outputTokens };
  for (const measure of ["cost", "tokens"] as const) {
    const [least, most] = [reported[measure], reported[measure] + (usage.unreported?.[measure] ?? 0)];
    if (!(bill[measure] >= least - ROUNDING && bill[measure] <= most + ROUNDING))
      world.violate(
        "bill-reported",
        `${id} was billed ${bill[measure]} in ${measure}, and reports ${least} to ${most}.`,
      );
  }
  if (bill.calls > usage.modelCalls)
    world.violate("bill-reported", `${id} was billed ${bill.calls} calls, and reports ${usage.modelCalls}.`);
  const spent = { max_cost: bill.cost, max_tokens: bill.tokens, max_model_calls: bill.calls };
  for (const [limit, cap] of [...Object.entries(shop.limits), ...Object.entries(limits ?? {})])
    if (spent[limit] > cap + ROUNDING)
      world.violate("bill-capped", `${id} spent ${spent[limit]} of ${limit}: ${cap}.`);
}

function checkBounds({ world, vendor, shop: { bounds } }: Site, { id, journal, forkOf }: Run): void {
  const isInterrupted = journal.some(
    ({ event }, position) => event === "run_resume" && journal[position - 1]?.event !== "run_pause",
  );
  if (isInterrupted || forkOf) return;
  const bill = vendor.billOf(id);
  const most = { ...(bill.dropped > 0 ? bounds : bounds.noneLost), calls: bounds.modelCalls };
  for (const measure of ["cost", "tokens", "calls"] as const)
    if (!(bill[measure] <= (most[measure] ?? Number.NaN) + ROUNDING))
      world.violate(
        "bill-bounded",
        `${id} was billed ${bill[measure]} in ${measure}, and its bound is ${most[measure]}.`,
      );
}

function checkFailures({ world, shop }: Site, { id, journal, forkOf }: Run): void {
  // Slow calls, a slow store and work that is done again all count against a timeout.
  let isPrompt = world.weather.slowness === 0 && world.weather.cutOff === 0 && !forkOf;
  for (const event of journal) {
    if (event.event === "run_resume") isPrompt = false;
    if (event.event !== "failure") continue;
    const { code, message } = event.error;
    if (!FAILURES.includes(code) && !/Mishap|Every model failed/.test(message))
      world.violate("progress", `${event.node} of ${id} failed with ${code}: ${message}`);
    if (code === "timeout" && isPrompt && nodeAt(shop, event.node).facts?.kind === "pay")
      world.violate("timeout", `${event.node} of ${id} timed out, though the bank was quick.`);
  }
}

/** The thread and the memory of runs that share them. */
async function checkKept(site: Site, runtime: Runtime, probe: Probe, runs: readonly Run[]): Promise<void> {
  const { world, database } = site;
  const { mode, namespace } = runs[0];
  const { thread, states, untold, isRewound } = threadOf(database.turns, runs);
  for (const { id, stored } of runs)
    if (states.has(id))
      expectSame(site, "thread-fold", `The state of ${id}`, sketched(stored.state), states.get(id));
  for (const { id, isStale } of runs)
    if (isStale && thread.last === null && !isRewound)
      world.violate("thread-fold", `${id} was refused, and nothing was replaced.`);

  const options = { ...optionsOf({ mode, namespace, thread: "thread" }), ...site.env };
  // A run that never ended still has the thread, and has been reported.
  if (runs.some(({ stored: { status } }) => status === "running" || status === "paused")) return;
  const next = await runtime.run(probe.reader, "look", options).catch((error) => error as RunResult);
  if (!next.ok)
    return world.violate("progress", `The next turn did not succeed: ${next.error?.message ?? next}`);
  expectSame(site, "thread-fold", `The ${mode} thread`, sketched(next.state), thread);
  if (mode === "real" && untold.size > 0) await checkTold(site, probe.listener, options, untold);
  if (/\$\{|customer-/.test(JSON.stringify([sketched(next.state), next.output]).replaceAll(world.word, "")))
    world.violate(
      "credential-intact",
      `The next turn did not get ${world.word} back from its thread or its memory.`,
    );

  const remembered = runs.flatMap(({ id, history }) =>
    history.finished
      .filter(({ facts, position }) => facts.remembers && position >= (database.inherited.get(id) as number))
      .map(({ value }) => value),
  );
  const sorted = (values: unknown[]): string[] => values.map((value) => world.normalised(value)).sort();
  expectSame(site, "memory", `The ${mode} memory`, sorted(next.output ?? []), sorted(remembered));
}
