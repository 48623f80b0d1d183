import { factsOf } from "@graph/spec/plan";

/**
 * What graph_looper sends where a file does not say: adaptive thinking at high effort.
 * A model that cannot think adaptively gets neither, since a budget would be spent on every call.
 */
export function modelDefaults(
  provider: string,
  model: string,
): { effort: string; thinking: true } | undefined {
  if (provider !== "anthropic") return undefined;
  const { thinking } = factsOf({ provider, model });
  return thinking === "budget" || thinking === "none" ? undefined : { effort: "high", thinking: true };
}
