import { costOfMedia, type MediaAmounts, mediaTermsOf, priceAdvice } from "../plan/media-prices.ts";
import { modelChoices, modelEntry } from "../plan/models.ts";
import { featuresOf, type MediaWork } from "../plan/node-features.ts";
import type { GenerateNode, GraphPlan, TranscribeNode } from "../plan/plan.ts";
import { sum } from "./amounts.ts";
import type { ModelCalls, ModelUse, Surroundings } from "./model-calls.ts";

// Bounds on calls that transcribe or generate. Their tokens are not those of a chat, and no limit counts them.

type MediaNode = TranscribeNode | GenerateNode;
type Gap = ModelUse["unknown"][number];

/** What a node's keys say of the size of its input. */
interface Input {
  most: MediaAmounts;
  /** Why its cost is not known, if the amount that it is billed by has no bound. */
  open: Omit<Gap, "bound">;
}

const workOf = (node: MediaNode): MediaWork => featuresOf(node).mediaWork as MediaWork;

export function mediaCalls<Node extends MediaNode>(
  inputOf: (node: Node, around: Surroundings) => Input,
): ModelCalls<Node> {
  return {
    most(node, around) {
      const input = inputOf(node, around);
      // Each model may fail in its turn, at full cost.
      const turns = modelChoices(node, around.graph.models).map((names) =>
        (names.length > 0 ? names : [undefined]).map((name) =>
          worstOf(name, workOf(node), input, around.graph),
        ),
      );
      const costs = turns.map((choices) => Math.max(...choices.map(({ cost }) => cost)));
      const gaps = turns.flat().flatMap(({ gap }) => (gap ? [[gap.reason, gap] as const] : []));
      const cost = sum(costs, (each) => each);
      return {
        modelCalls: turns.length,
        tokens: 0,
        cost,
        rate: cost > 0 ? Infinity : 0,
        largest: { tokens: 0, cost: Math.max(...costs) },
        unknown: [...new Map(gaps).values()],
      };
    },

    unpriced(node, { models }) {
      const work = workOf(node);
      return modelChoices(node, models).flatMap((names, position) => {
        const key = position === 0 ? "model" : "fallback_models";
        const problems = names.flatMap((name) => {
          const problem = uncappable(name, models, work);
          return problem ? { key, name, problem } : [];
        });
        return problems.slice(0, 1);
      });
    },
  };
}

function uncappable(name: string, models: GraphPlan["models"], work: MediaWork): string | undefined {
  const { rates, open } = mediaTermsOf(modelEntry(name, models), models, work);
  return rates ? open : `which has no price. ${priceAdvice(work.kind)}`;
}

function worstOf(
  name: string | undefined,
  work: MediaWork,
  input: Input,
  { models }: GraphPlan,
): { cost: number; gap?: Gap } {
  const unknown = (key: string, reason: string): { cost: number; gap: Gap } => ({
    cost: 0,
    gap: { bound: "cost", key, reason },
  });
  if (name === undefined) return unknown("model", "names no model");
  const { rates, most, open } = mediaTermsOf(modelEntry(name, models), models, work);
  if (!rates) return unknown("price", `calls "${name}", which has no price`);
  if (open) return unknown("price", `calls "${name}", ${open.slice(0, open.indexOf("."))}`);
  const cost = costOfMedia(rates, { ...most, ...input.most });
  return cost === Infinity ? unknown(input.open.key, input.open.reason) : { cost };
}
