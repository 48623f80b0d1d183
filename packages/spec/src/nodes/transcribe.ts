import { mediaCalls } from "../analysis/media-calls.ts";
import type { TranscribeNode } from "../plan/plan.ts";
import { mediaSchema } from "../schema/media.ts";
import { TEXT } from "../typing/type.ts";
import { checkFit, writtenAt } from "../v1/check-fit.ts";
import { key, positive, text } from "../v1/keys.ts";
import { lowerMediaModels, mediaModelKeys } from "./media-model.ts";
import { type NodeType, PREVIOUS } from "./node-type.ts";

const keys = {
  audio: key(text, "The recording: a placeholder that gives media. Default {{ previous }}."),
  ...mediaModelKeys,
  language: key(text, "The language that is spoken, such as en. A template."),
  prompt: key(text, "Names and terms to expect, or the text that came before. A template."),
  max_seconds: key(positive, "A longer recording is refused."),
};

export const transcribe: NodeType<TranscribeNode, typeof keys> = {
  keys,
  failsByItself: true,

  lower: (reader) => ({
    type: "transcribe",
    audio: reader.template("audio") ?? PREVIOUS,
    ...lowerMediaModels(reader, "openai/gpt-transcribe"),
    language: reader.template("language"),
    prompt: reader.template("prompt"),
    maxSeconds: reader.keys.max_seconds,
  }),

  resultType: () => TEXT,
  checkValues({ audio }, draft, inference) {
    if (audio.includes("{{")) checkFit(writtenAt(draft, "audio", audio, '"audio"'), mediaSchema(), inference);
    else {
      const message =
        '"audio" takes media, not a path. Declare an input of the type media, and write "{{ input.NAME }}" here.';
      draft.at("audio").error("type-mismatch", message);
    }
  },

  modelCalls: mediaCalls(({ maxSeconds = Infinity }) => ({
    // A run allows for an encoder's padding, which can begin one more second.
    most: { seconds: maxSeconds + 1 },
    open: { key: "max_seconds", reason: "transcribes a recording of any length" },
  })),
  hasEffects: () => false,
  readsPreviousByDefault: ({ audio }) => audio === PREVIOUS,

  brackets: ["(", ")"],
};
