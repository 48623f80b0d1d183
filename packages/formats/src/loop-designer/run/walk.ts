import type { FormatContext } from "@graph/runtime";
import { GraphError } from "@graph/spec/errors";
import { getOwn } from "@graph/spec/json";
import { CONTINUE, type NodeConfig, REPEAT } from "../plan/config.ts";
import { revision } from "../wording.ts";
import { type Agent, fromUser } from "./agent.ts";

// What happens around each primitive: pruning and the budget before it, and its control edge after.

export type Work = (config: NodeConfig, agent: Agent) => object | Promise<object>;

/** A branch's budget, for one run of its parallel node. */
export interface Allowance {
  account: string;
  ceiling: number;
}

type Reason = "not routed" | "upstream pruned";
type Marks = Record<string, { reason: Reason; position: number } | null>;

export async function visit(config: NodeConfig, agent: Agent, work: Work): Promise<object | null> {
  const { context } = agent;
  const { id, position, control } = config;
  if (control) context.route([CONTINUE]);
  const reason = reasonToPrune(config, agent);
  if (reason) {
    context.update({ pruned: { [id]: { reason, position } } });
    context.skip(reason);
    return null;
  }

  await reserve(config, context);
  const missing = missingPorts(config, agent);
  if (missing) {
    const ports = missing.map((port) => `'${port}'`).join(" or ");
    throw new GraphError("missing-input", `${config.primitive} node needs ${ports}`);
  }
  const outputs: { pass?: boolean; verdict?: { reason: string } } = await work(config, agent);
  if (outputs.pass === false) jump(config, agent, (outputs.verdict ?? agent.read("verdict")).reason);
  return outputs;
}

function missingPorts({ needs }: NodeConfig, agent: Agent): readonly string[] | undefined {
  return needs.find((ports) => ports.every((port) => agent.read(port) === null));
}

function reasonToPrune(config: NodeConfig, agent: Agent): Reason | undefined {
  const { id, sources, routes } = config;
  const { results, state } = agent.context;
  if (routes.some((route) => results[route]?.choice !== id)) return "not routed";
  const reasons = sources.flatMap((source) => getOwn(state.pruned as Marks, source)?.reason ?? []);
  if (reasons.length === 0) return undefined;
  if (reasons.length < sources.length) return missingPorts(config, agent) && "upstream pruned";
  return reasons.every((reason) => reason === "not routed") ? "not routed" : "upstream pruned";
}

async function reserve({ id, cost, ceiling }: NodeConfig, context: FormatContext): Promise<void> {
  const ofBranches: readonly Allowance[] | undefined = context.input.ledgers;
  const allowances = [
    ...(ofBranches ?? []),
    ...(ceiling === undefined ? [] : [{ account: "graph", ceiling }]),
  ];
  if (cost === 0 || allowances.length === 0) return;
  await context.charge((earlier) => {
    const spent = (account: string): number =>
      earlier.reduce((sum, charge) => sum + Number(getOwn(charge, account) ?? 0), 0);
    const full = allowances.find(({ account, ceiling }) => spent(account) + cost > ceiling);
    if (!full) return Object.fromEntries(allowances.map(({ account }) => [account, cost]));
    throw new GraphError(
      "budget-exceeded",
      `node '${id}' needs ${cost} executor-budget unit(s); ceiling ${full.ceiling} would be exceeded (${spent(full.account)} already allocated)`,
      ofBranches && { contained: true },
    );
  });
}

function jump({ id, position, control }: NodeConfig, agent: Agent, feedback: string): void {
  const { context } = agent;
  const fired = getOwn<number>(context.state.passes, id) ?? 0;
  if (!control || fired >= control.maxPasses) return;
  context.route([REPEAT]);
  context.update({ passes: { [id]: fired + 1 } });
  if (feedback) {
    context.update({ feedback });
    agent.say([fromUser(revision(feedback))]);
  }
  if (control.position > position) return;
  // A route may choose differently on the next pass.
  const stale = Object.entries(context.state.pruned as Marks).filter(
    ([, mark]) => mark && mark.position >= control.position,
  );
  if (stale.length > 0) context.update({ pruned: Object.fromEntries(stale.map(([node]) => [node, null])) });
}
