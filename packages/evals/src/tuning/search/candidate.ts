import {
  ALLOWANCE,
  byteLength,
  featuresOf,
  type GraphPlan,
  modelEntry,
  nodePaths,
  termsOf,
  worstCall,
} from "@graph/spec/plan";
import { average, type Difference, pairedDifference } from "../../report/statistics.ts";
import type { Row, RowResult, Variant } from "../../types.ts";
import type { Change } from "../source/changes.ts";
import type { Texts } from "../source/files.ts";

/** The graph with some changes, and what is known of it. */
export class Candidate {
  readonly changes: readonly Change[];
  readonly texts: Texts;
  /** Its graph is loaded from `texts`. */
  readonly variant: Variant;
  /** The USD that one of its calls may reserve, apart from the row's own text. */
  readonly worstCall: number;
  /** By row, one result for each repeat. */
  readonly results: Map<Row, RowResult[]> = new Map();

  constructor(changes: readonly Change[], texts: Texts, variant: Variant) {
    this.changes = changes;
    this.texts = texts;
    this.variant = variant;
    this.worstCall = Math.max(0, ...worstCalls(variant.graph.plan, variant.model));
  }

  runsOf(rows: readonly Row[]): RowResult[] {
    return rows.flatMap((row) => this.results.get(row) ?? []);
  }

  /** One for each row. With no `name`, all scores count alike. */
  scores(rows: readonly Row[], name?: string): number[] {
    return rows.map((row) => average(this.runsOf([row]).map((run) => scoreOf(run, name))));
  }

  mean(rows: readonly Row[]): number {
    return average(this.scores(rows));
  }

  /** The mean USD of a run. Null if a model has no price. */
  cost(rows: readonly Row[]): number | null {
    const costs = this.runsOf(rows).map(({ fullCost }) => fullCost);
    return costs.includes(null) ? null : average(costs as number[]);
  }

  against(other: Candidate, rows: readonly Row[], name?: string): Difference {
    return pairedDifference(other.scores(rows, name), this.scores(rows, name));
  }
}

/** A default `max_tokens` gives way to the limit, down to about this. */
const SHORT_ANSWER = 500;

function worstCalls(plan: GraphPlan, model: string | undefined): number[] {
  const nodes = [...nodePaths(plan).keys()];
  const graphs = [plan, ...nodes.flatMap((node) => featuresOf(node).child?.graph ?? [])];
  const models = Object.assign({}, ...graphs.map((graph) => graph.models).reverse());
  return nodes.flatMap((node) => {
    const { chat, output } = featuresOf(node);
    if (!chat) return [];
    const { cost } = worstCall(termsOf(modelEntry(model ?? chat.model ?? "", models), models), {
      input: ALLOWANCE.toolsOrSchema + 2 * byteLength([chat.system, chat.prompt, chat.examples, output]),
      maxTokens: chat.isMaxTokensDefault ? SHORT_ANSWER : chat.maxTokens,
      mayCache: true,
      mayHaveAudio: false,
    });
    return Number.isFinite(cost) ? cost : [];
  });
}

export const scoreOf = ({ scores }: RowResult, name?: string): number =>
  name === undefined ? average(Object.values(scores).map(({ value }) => value)) : (scores[name]?.value ?? 0);
