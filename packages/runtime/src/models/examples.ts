import type { Example, PromptSettings } from "@graph/spec/plan";
import type { Message } from "../extensions/provider.ts";
import { prepareNearest } from "./nearest.ts";

export interface Examples {
  /** Every prompt gets the same, so a vendor's cache can hold them. */
  isFixed: boolean;
  /** The turns that go before the messages that the model is to answer. */
  before(question: readonly Message[]): readonly Message[];
}

/** `guidance` follows each example's prompt, as it does the node's own. */
export function prepareExamples(
  { examples, maxExamples }: PromptSettings,
  guidance: string,
): Examples | undefined {
  if (!examples) return undefined;
  const turnsOf = (chosen: readonly Example[]): Message[] =>
    chosen.flatMap(({ prompt, answer }): Message[] => [
      { role: "user", content: [prompt, guidance].filter(Boolean).join("\n\n") },
      { role: "assistant", content: answer },
    ]);
  if (maxExamples === undefined) {
    const turns = turnsOf(examples);
    return { isFixed: true, before: () => turns };
  }
  const nearest = prepareNearest(examples, maxExamples);
  return {
    isFixed: false,
    // The guidance names every choice, so it is like the examples of all of them.
    before: (question) =>
      turnsOf(
        nearest(
          question
            .map(({ content }) => content)
            .join("\n")
            .replace(guidance, ""),
        ),
      ),
  };
}
