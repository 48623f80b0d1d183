import type { ErrorInfo } from "@graph/spec/errors";
import { getOwn, type Json, type JsonObject, mapValues, setOwn } from "@graph/spec/json";
import type { EndStatus } from "../events.ts";
import { Budget } from "./budget.ts";
import type { CompiledGraph, CompiledNode } from "./compile.ts";
import { Mailroom } from "./mailroom.ts";
import type { Records } from "./records.ts";
import { Rounds } from "./rounds.ts";
import type { Run } from "./run.ts";
import { State } from "./state.ts";
import type { Visit } from "./visit.ts";

/** What one node has done in one call of its graph. */
export interface Tally {
  /** The visit in progress. */
  current: Visit | undefined;
  /** Since the last `reset`. */
  started: number;
  finished: number;
  /** Undefined until it has one. */
  result: Json | undefined;
  /** How its latest visit left: by a choice, by its failure route (false), or neither. */
  exit: string | false | undefined;
  /** A resident node's earlier visits. */
  exchanges: Records[] | undefined;
}

export interface Outcome {
  status: EndStatus;
  output?: Json;
  error?: ErrorInfo;
}

/** A frame's `finally`, once it has begun. */
export interface Cleanup {
  outcome: Outcome;
  /** What to do once it has ended. Undefined from then on. */
  afterwards: (() => void)[] | undefined;
}

const NO_BUDGETS: readonly Budget[] = [];

/** One call of a graph: the run's own, or a child's. */
export class Frame {
  readonly run: Run;
  readonly graph: CompiledGraph;
  /** The visit of the `graph` node that made the call. */
  readonly owner: Visit | undefined;
  readonly prefix: string;
  readonly input: JsonObject;
  readonly vars: JsonObject;
  readonly state: State;
  /** Its own and those of the calls around it, without the run's. */
  readonly budgets: readonly Budget[];
  readonly mailroom: Mailroom;
  readonly rounds: Rounds | undefined;
  /** How many of its nodes are being visited. */
  unfinished = 0;
  cleanup: Cleanup | undefined;
  readonly #tallies: (Tally | undefined)[];

  constructor(run: Run, graph: CompiledGraph, input: JsonObject, owner?: Visit) {
    this.run = run;
    this.graph = graph;
    this.owner = owner;
    this.prefix = owner ? `${owner.path}/` : "";
    this.input = input;
    const overrides = run.start.vars;
    const vars = graph.vars ?? owner?.frame.vars ?? {};
    this.vars = overrides
      ? Object.freeze(
          mapValues(graph.plan.openVars ? { ...vars, ...overrides } : vars, (value, name) =>
            getOwn(overrides, name) === undefined ? value : (overrides[name] as Json),
          ),
        )
      : vars;
    const shared = owner?.node.plan.type === "graph" ? owner.node.plan.share : [];
    this.state = new State(graph.fields, run.reducers, owner?.frame.state, shared);
    const { name, ownLimits } = graph.plan;
    const around = owner?.frame.budgets ?? NO_BUDGETS;
    this.budgets = ownLimits ? [new Budget(name, ownLimits), ...around] : around;
    this.mailroom = new Mailroom(graph);
    this.rounds = graph.plan.lockstep && new Rounds(graph, graph.plan.lockstep);
    this.#tallies = new Array(graph.nodes.length);
  }

  /** Its visits that have not finished, without `finally`. */
  get visits(): Visit[] {
    return this.#tallies.flatMap((tally) => tally?.current ?? []);
  }

  tally(node: CompiledNode): Tally {
    let tally = this.#tallies[node.index];
    if (!tally) {
      tally = {
        current: undefined,
        started: 0,
        finished: 0,
        result: undefined,
        exit: undefined,
        exchanges: undefined,
      };
      this.#tallies[node.index] = tally;
    }
    return tally;
  }

  /** Undefined if the node has none. */
  resultOf(node: CompiledNode | undefined): Json | undefined {
    return node && this.#tallies[node.index]?.result;
  }

  /** By node id, leaving out the nodes for which `pick` gives undefined. */
  collect<T>(pick: (tally: Tally) => T | undefined): Record<string, T> {
    const picked: Record<string, T> = {};
    for (const node of this.graph.nodes) {
      const tally = this.#tallies[node.index];
      const value = tally && pick(tally);
      if (value !== undefined) setOwn(picked, node.plan.id, value);
    }
    return picked;
  }
}
