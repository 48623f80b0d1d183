import { asksModel, type LooperGraph } from "./graph.ts";
import { modelOf } from "./lower.ts";

/** graph_looper knows only Anthropic. That holds for Anthropic's own names, and for a file that names no other provider. */
export function checkModels({ nodes }: LooperGraph): void {
  const asking = nodes.filter(asksModel);
  const other = asking.map(modelOf).find((model) => !model.startsWith("anthropic/"));
  const reported = new Set<string>();
  for (const { id, model, place } of asking) {
    if (model === undefined && other !== undefined)
      place.error(
        "missing-provider",
        `"${id}" names no model, and the file uses ${other}, so nothing is sent to Anthropic by default. Set "model" on it or under "defaults".`,
      );
    if (model === undefined || /^claude[\w.-]*$|\//.test(model) || reported.has(model)) continue;
    reported.add(model);
    const advice = /^(openai|anthropic|ollama|groq|google|openrouter|deepseek|xai|azure):./.test(model)
      ? model.replace(":", "/")
      : `provider/model, such as ollama/${model} or anthropic/${model}`;
    place.at("model").error("missing-provider", `Nothing says who serves "${model}". Write ${advice}.`);
  }
}
