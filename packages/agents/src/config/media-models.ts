import { didYouMean } from "@graph/spec/errors";
import type { Place } from "@graph/spec/internal";
import { getOwn, type JsonObject } from "@graph/spec/json";
import { type ProviderSettings, providerOf } from "./provider.ts";
import type { WrittenAgent, WrittenConfig } from "./shape.ts";

/** Where the model for each job is named among an agent's keys. */
const KEYS = {
  transcribe: ["route", "audio"],
  describe: ["route", "image"],
  speak: ["answer_in", "speech"],
  draw: ["answer_in", "image"],
} as const;

export type MediaJob = keyof typeof KEYS;

/** A model that an agent has besides its own. */
export interface MediaModelSettings {
  /** Such as `route.audio`, for messages. */
  key: string;
  provider: ProviderSettings;
  /** What is written beside `model`, such as `voice`. */
  settings: JsonObject;
}

export type MediaModels = Partial<Record<MediaJob, MediaModelSettings>>;

function namedIn(written: WrittenAgent): { job: MediaJob; model?: string; settings: JsonObject }[] {
  return (Object.keys(KEYS) as MediaJob[]).flatMap((job) => {
    const [group, kind] = KEYS[job];
    const given: unknown = Object(written[group])[kind];
    if (given === undefined) return [];
    const { model, ...settings } = typeof given === "string" ? { model: given } : Object(given);
    return { job, model, settings };
  });
}

export function mediaModelsOf(written: WrittenAgent, { models = {} }: WrittenConfig): MediaModels {
  const found: MediaModels = {};
  for (const { job, model: name = "", settings } of namedIn(written)) {
    const model = getOwn(models, name);
    if (model?.provider)
      found[job] = { key: KEYS[job].join("."), provider: providerOf(model.provider, name, model), settings };
  }
  return found;
}

export function checkMediaModels(
  written: WrittenAgent,
  { models = {} }: Pick<WrittenConfig, "models">,
  agent: Place,
): void {
  for (const { job, model: name } of namedIn(written)) {
    if (name === undefined) continue;
    const [model, place] = [getOwn(models, name), agent.at(...KEYS[job])];
    const type = model?.provider?.type;
    if (!model)
      place.error(
        "unknown-model",
        `There is no "${name}" under "models".${didYouMean(name, Object.keys(models))}`,
      );
    else if (!model.provider) place.error("missing-key", `The model "${name}" needs a "provider".`);
    else if (job !== "describe" && type !== "openai" && type !== "plugin")
      place.error(
        "unsupported",
        `"${name}" cannot ${job} with "type: ${type}". Use "type: openai" with the "api_base" of a server that has OpenAI's endpoint for it, or a plugin.`,
      );
  }
}
