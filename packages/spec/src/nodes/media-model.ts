import type { ModelSettings } from "../plan/plan.ts";
import type { Reader } from "./node-type.ts";
import { lowerModels, promptKeys } from "./prompting.ts";

// What the types of node that transcribe or generate have in common.

export const mediaModelKeys = { model: promptKeys.model, fallback_models: promptKeys.fallback_models };

/** A mock needs no model, so a node without one is no error. */
export function lowerMediaModels(
  reader: Reader<typeof mediaModelKeys>,
  example: string,
): Pick<ModelSettings, "model" | "fallbackModels"> {
  const { keys, draft, choices } = reader;
  if (choices)
    draft
      .at("next")
      .error("type-mismatch", "This node makes no choice. To branch on its result, add a gate.");
  if (keys.model === undefined && !draft.hasInvalidKey) {
    const message = `Only a mock can run this node until it has a "model", such as ${example}. The model in "defaults" and --model are for chat.`;
    draft.place.warning("missing-key", message, { key: true });
  }
  return lowerModels(reader);
}
