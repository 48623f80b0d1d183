import * as v from "valibot";
import { mediaCalls } from "../analysis/media-calls.ts";
import { getOwn } from "../json/values.ts";
import type { GenerateNode } from "../plan/plan.ts";
import { mediaSchema } from "../schema/media.ts";
import { about, key, positive, text } from "../v1/keys.ts";
import { lowerMediaModels, mediaModelKeys } from "./media-model.ts";
import type { NodeType, Reader } from "./node-type.ts";
import { promptKeys } from "./prompting.ts";

const FORMATS = {
  speech: ["mp3", "wav", "opus", "aac", "flac", "pcm"],
  image: ["png", "jpeg", "webp"],
} as const;

const keys = {
  make: about(v.picklist(["speech", "image", "video"]), "What it makes."),
  prompt: key(text, "The words to speak, or what to show. A template."),
  prompt_file: promptKeys.prompt_file,
  ...mediaModelKeys,
  name: key(text, "The name of the file. A template."),
  max_chars: key(positive, "A longer prompt is refused."),
  voice: key(text, "The voice of speech. A template."),
  instructions: key(text, "How to speak, for a model that takes that. A template."),
  format: key(v.picklist([...FORMATS.speech, ...FORMATS.image]), "The kind of file, for speech or an image."),
  size: key(
    v.pipe(text, v.regex(/^(auto|[1-9]\d*x[1-9]\d*)$/, "a size in pixels, such as 1024x1024, or auto")),
    "The size of an image or a video.",
  ),
  quality: key(text, "The model's name for a quality of image, such as low or high."),
  seconds: key(positive, "The length of a video. Default 4."),
};

type Make = GenerateNode["make"];

/** The keys that are not for all that it makes. */
const ONLY_FOR: Partial<Record<keyof typeof keys, Make[]>> = {
  voice: ["speech"],
  instructions: ["speech"],
  format: ["speech", "image"],
  size: ["image", "video"],
  quality: ["image"],
  seconds: ["video"],
};
const EXAMPLES = {
  speech: "openai/tts-1",
  image: "openai/gpt-image-2.6-flare",
  video: "openai-compatible/NAME",
};

export const generate: NodeType<GenerateNode, typeof keys> = {
  keys,
  failsByItself: true,

  async lower(reader) {
    const { make = "speech", format, size, quality, seconds, max_chars: maxChars } = reader.keys;
    if (reader.keys.make) checkKeys(reader, make);
    const prompt = await reader.templateOrFile("prompt");
    if (prompt === undefined) reader.missing('A generate node needs "prompt" or "prompt_file".');
    return {
      type: "generate",
      make,
      prompt: prompt ?? "",
      ...lowerMediaModels(reader, EXAMPLES[make]),
      name: reader.template("name"),
      maxChars,
      voice: reader.template("voice"),
      instructions: reader.template("instructions"),
      format,
      size,
      quality,
      seconds,
    };
  },

  resultType: mediaSchema,

  modelCalls: mediaCalls(({ prompt, maxChars = Infinity }, around) => ({
    most: { characters: Math.min(around.textSize(prompt), maxChars) },
    open: { key: "max_chars", reason: "speaks a text of any length" },
  })),
  hasEffects: () => false,

  brackets: ["(", ")"],
  note: ({ make }) => make,
};

/** For an editor: the keys that do not go with what a node makes, and the formats that do. */
export function choicesForMake(make: string): { unfit: string[]; formats: readonly string[] } {
  const unfit = Object.entries(ONLY_FOR).flatMap(([name, makes]) =>
    makes.includes(make as Make) ? [] : name,
  );
  return { unfit, formats: getOwn<readonly string[]>(FORMATS, make) ?? [] };
}

function checkKeys({ keys: written, draft }: Reader<typeof keys>, make: Make): void {
  for (const [name, makes] of Object.entries(ONLY_FOR)) {
    if (makes.includes(make) || !Object.hasOwn(written, name)) continue;
    const message = `"${name}" is for ${makes.join(" and ")}, and this node makes ${make}. Remove it.`;
    draft.at(name).error("conflicting-keys", message, { key: true });
  }
  const formats: readonly string[] | undefined = make === "video" ? undefined : FORMATS[make];
  if (formats && written.format && !formats.includes(written.format))
    draft.at("format").error("type-mismatch", `The formats of ${make} are ${formats.join(", ")}.`);
}
