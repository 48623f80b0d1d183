import { load } from "@graph/runtime";
import { GraphError } from "@graph/spec/errors";
import type { Json } from "@graph/spec/json";
import { type AgentNode, byteLength, modelEntry, termsOf, worstCall } from "@graph/spec/plan";
import type { Site } from "../source/sites.ts";
import type { Search } from "./search.ts";

const ONE_NODE = { graph: 1, name: "tune", nodes: { ask: { type: "agent", prompt: "{{ input.task }}" } } };
/** The model was reached, and its answer is of no use. */
const UNUSABLE = ["invalid-output", "answer-cut", "model-refused", "context-too-long"];

type Asking = Partial<Pick<AgentNode, "model" | "system" | "output" | "temperature">> & {
  answerTokens: number;
};

/** The model that a node is run with, unless a template chooses it. */
export function modelOf({ trials }: Search, { settings }: Site): string | undefined {
  return trials.baseline.variant.model ?? (settings.model?.includes("{{") ? undefined : settings.model);
}

/** A question of the search's own, as a run of one agent. Undefined if there is no room for it, or no usable answer. */
export async function ask(
  search: Search,
  site: Site,
  prompt: string,
  { answerTokens, ...settings }: Asking,
): Promise<Json | undefined> {
  const { dir, plan: root } = search.trials.baseline.variant.graph;
  const { plan } = await load(ONE_NODE);
  const models = { ...site.models, ...(Object.hasOwn(site.models, settings.model ?? "") ? {} : root.models) };
  const terms = termsOf(modelEntry(settings.model ?? "", models), models);
  const node = { ...plan.nodes[0], ...settings, repairs: 0 } as AgentNode;
  // Reasoning counts as output. Other models are held short, since a weak one may never stop.
  if ((terms.facts.thinking ?? "none") === "none") node.maxTokens = answerTokens;
  const input = byteLength([settings.system, prompt, settings.output]);
  const { cost } = worstCall(terms, {
    input,
    maxTokens: node.maxTokens,
    mayCache: false,
    mayHaveAudio: false,
  });
  if (!search.trials.affords({ calls: 1, cost: Number.isFinite(cost) ? cost : 0 })) return undefined;
  try {
    return await search.session.ask({ plan: { ...plan, models, nodes: [node] }, dir }, { task: prompt });
  } catch (error) {
    if (GraphError.is(error) && UNUSABLE.includes(error.code)) return undefined;
    throw error;
  }
}
