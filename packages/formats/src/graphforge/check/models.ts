import type { Place } from "@graph/spec/internal";
import { getOwn, isList, isObject, type Json } from "@graph/spec/json";
import type { Model } from "../model.ts";

/** A model as a file writes it. */
export interface Written {
  provider?: string;
  name?: string;
}

export type Kind = "chat" | "embedding";
type Chosen = Pick<Model, "provider" | "name">;

const HOSTED = ["openai", "anthropic", "groq"];
/** Where the providers that have a default address, or a usual one, read theirs. */
const ADDRESS_VARIABLES = new Map([
  ...[...HOSTED, "openrouter", "deepseek", "mistral", "xai"].map(
    (name) => [name, `${name.toUpperCase()}_BASE_URL`] as const,
  ),
  ["google", "GEMINI_BASE_URL"],
  ["azure", "AZURE_OPENAI_ENDPOINT"],
]);
export const PROVIDERS: string[] = ["openai", "anthropic", "ollama", "groq"];
export const DEFAULTS: Record<Kind, Chosen> = {
  chat: { provider: "openai", name: "gpt-4o" },
  embedding: { provider: "openai", name: "text-embedding-3-small" },
};

/** `openai/gpt-oss-20b` is the whole name of an open model, which other servers run. */
const PREFIX = /^(openai(?!\/gpt-oss)|anthropic|ollama|groq)\/(.+)$/i;
/** Names that only this vendor serves. */
const OWN_NAMES = new Map([
  ["openai", /^(ft:.*|gpt|(gpt-\d|chatgpt-|o\d\b|text-embedding-(3|ada)-)[\w.-]*)$/],
  ["anthropic", /^claude[\w.-]*$/],
]);
const OTHER_PROVIDER = /^(anthropic|ollama|groq)([/:]\S+|_chat\/\S+)?$/i;
/** GraphForge passes over these, though whoever wrote one meant the data to go elsewhere. */
const ADDRESS_KEYS = ["base_url", "api_base", "openai_api_base", "url"];
const NAME_KEYS = ["model", "model_name"];

export const entryAt = (value: Json | undefined, ...path: string[]): Json | undefined =>
  path.reduce((part, key) => (isObject(part) ? getOwn(part, key) : undefined), value);

/** Decides who serves each model of a project. A hosted vendor is never a guess: where it would be, that is an error. */
export class Models {
  readonly #global: Partial<Record<Kind, Written>> = {};
  /** The places that rely on GraphForge's default, which is OpenAI. */
  readonly #unnamed: [Kind, Place][] = [];
  #other: string | undefined;

  /** `entry` is the mapping as it is written. Gives what an entry without keys of its own gets. */
  setGlobal(kind: Kind, written: Written, entry: Json | undefined, place: Place): Chosen {
    const { provider, name } = written;
    const chosen =
      name === undefined ? undefined : this.#named({ provider, name }, undefined, place.at("name"));
    this.#global[kind] = chosen ?? written;
    const result = { ...DEFAULTS[kind], ...this.#global[kind] };
    if (result.provider !== "openai") this.#other ??= result.provider;
    refuseIgnored(result, written, entry, place);
    return result;
  }

  /** `nameKey` is the key under `place` that has the model's name. */
  choose(kind: Kind, written: Written, entry: Json | undefined, place: Place, nameKey: string): Chosen {
    const global = this.#global[kind] ?? {};
    const { provider = global.provider, name = global.name ?? DEFAULTS[kind].name } = written;
    let chosen = { provider: provider ?? "openai", name };
    if (written.name !== undefined) {
      // An index is searched with the model that filled it, so the project's provider of embeddings always holds.
      const isKept = kind === "embedding" && !HOSTED.includes(chosen.provider) && !PREFIX.test(name);
      if (!isKept) chosen = this.#named({ ...written, name }, global.provider, place.at(nameKey));
    } else if (provider === undefined) this.#unnamed.push([kind, place]);
    if (chosen.provider !== "openai") this.#other ??= chosen.provider;
    refuseIgnored(chosen, written, entry, place);
    return chosen;
  }

  /** Looks through a whole file, so that a provider under a misspelt key counts too. */
  notice(value: Json): void {
    if (typeof value === "string") this.#other ??= OTHER_PROVIDER.exec(value)?.[1];
    else if (isList(value) || isObject(value)) for (const part of Object.values(value)) this.notice(part);
  }

  /** Call it when every file has been read. */
  refuseDefaults(): void {
    if (this.#other === undefined) return;
    for (const [kind, place] of this.#unnamed) {
      const own = kind === "chat" ? 'here as "provider" and "llm", or ' : "";
      place.error(
        "missing-provider",
        `No ${kind} model is named, and the project uses ${this.#other}, so nothing is sent to OpenAI by default. Name one ${own}in configs/config.yaml as "models.${kind}", with "provider" and "name".`,
        { key: true },
      );
    }
  }

  #named(
    { provider, name }: Written & { name: string },
    inherited: string | undefined,
    place: Place,
  ): Chosen {
    const [, prefix, rest = name] = PREFIX.exec(name) ?? [];
    if (provider !== undefined)
      // Groq has models such as groq/compound.
      return { provider, name: provider === prefix && provider !== "groq" ? rest : name };
    if (prefix !== undefined) return { provider: prefix.toLowerCase(), name: rest };
    if (OWN_NAMES.get("openai")?.test(name)) return { provider: "openai", name };
    if (inherited !== undefined && (OWN_NAMES.get(inherited)?.test(name) ?? true))
      return { provider: inherited, name };
    const [, meant = "", model] = /^(\w+):(.+)$/.exec(name) ?? [];
    const advice = PROVIDERS.includes(meant.toLowerCase())
      ? `${meant.toLowerCase()}/${model}`
      : `PROVIDER/${name}, where PROVIDER is one of ${PROVIDERS.join(", ")}`;
    place.error("missing-provider", `Nothing says who serves "${name}". Write ${advice}.`);
    return { provider: "openai", name };
  }
}

function refuseIgnored({ provider }: Chosen, { name }: Written, entry: Json | undefined, place: Place): void {
  const variable = ADDRESS_VARIABLES.get(provider);
  if (!variable || !isObject(entry)) return;
  for (const key of [...ADDRESS_KEYS, ...(name === undefined ? NAME_KEYS : [])]) {
    if (!Object.hasOwn(entry, key)) continue;
    const advice = NAME_KEYS.includes(key)
      ? 'Call it "llm", or in configs/config.yaml "name".'
      : `Remove it, and give the address in ${variable}.`;
    place
      .at(key)
      .error(
        "ignored-key",
        `"${key}" is no key of GraphForge's, so the data would go to ${provider}. ${advice}`,
        {
          key: true,
        },
      );
  }
}
