import type { ModelRequest } from "@graph/runtime";
import type { ChatQuirks } from "@graph/spec/plan";

/** The node's `thinking` and `effort`, in the server's terms. */
export function thinkingFields(request: ModelRequest, quirks: ChatQuirks): object {
  const { thinkingField } = quirks;
  if (thinkingField === "none") return {};
  const { effort, thinking } = possibleSettings(request, quirks);
  if (thinking === undefined)
    return thinkingField === "reasoning" ? { reasoning: effort && { effort } } : { reasoning_effort: effort };
  const isOn = Boolean(thinking);
  // No vendor takes both a budget and an effort.
  const budget = typeof thinking === "number" && isOn && effort === undefined ? thinking : undefined;
  if (thinkingField === "chat_template_kwargs")
    return { reasoning_effort: effort, chat_template_kwargs: { enable_thinking: isOn } };
  if (thinkingField === "thinking")
    return { reasoning_effort: isOn ? effort : undefined, thinking: { type: isOn ? "enabled" : "disabled" } };
  if (thinkingField === "reasoning")
    return { reasoning: effort ? { effort } : budget ? { max_tokens: budget } : { enabled: isOn } };
  if (thinkingField === "thinking_config" && budget)
    return {
      extra_body: { google: { thinking_config: { thinking_budget: budget, include_thoughts: true } } },
    };
  const usual = quirks.thinkingEffort === "unset" ? undefined : quirks.thinkingEffort;
  return { reasoning_effort: effort ?? (isOn ? usual : "none") };
}

/** Vendors refuse a setting for thinking that a model lacks. One that cannot stop thinks as little as it may. */
function possibleSettings(
  { effort, thinking, facts }: ModelRequest,
  { thinkingEffort, thinkingField }: ChatQuirks,
): Pick<ModelRequest, "effort" | "thinking"> {
  // DeepSeek's switch is an exception: it turns to the model's thinking twin.
  if (facts?.thinking === "none" && thinkingField !== "thinking") return {};
  if (thinking === undefined || thinking) return { effort, thinking };
  if (facts?.thinking === "always" && thinkingEffort !== "unset") return { effort: effort ?? "low" };
  return facts?.thinking === "always" || facts?.thinking === "none" ? { effort } : { effort, thinking };
}
