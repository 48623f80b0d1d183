import { lowerPrice, lowerQuirks, type Place } from "@graph/spec/internal";
import { getOwn } from "@graph/spec/json";
import type { ChatQuirks, ModelEntry } from "@graph/spec/plan";
import type { WrittenModel, WrittenProvider } from "./shape.ts";

export interface ServerSettings {
  /** Ends in `/v1`. */
  baseUrl: string;
  apiKey: string;
  command?: string;
  startupSeconds: number;
}

export type ProviderSettings = {
  model: string;
  context?: number;
  quirks?: Partial<ChatQuirks>;
  prices?: Pick<ModelEntry, "price" | "unitPrice">;
} & (
  | ({ type: "openai" } & ServerSettings)
  | { type: "plugin"; command: string }
  | { type: "vendor"; vendor: string; baseUrl?: string; apiKey?: string }
);

const DEFAULT_BASE = "http://127.0.0.1:8338";

export function checkProvider(written: WrittenProvider, place: Place): void {
  const { type, name, api_base: base } = written;
  const isVendor = type !== undefined && type !== "openai" && type !== "plugin";
  if (isVendor && written.model === undefined && !place.damaged)
    place.error("missing-key", `"model" is missing. It is the name of a model of ${type}.`);
  if (isVendor && written.server_command !== undefined)
    place
      .at("server_command")
      .error("conflicting-keys", 'Only "type: openai" starts a server.', { key: true });
  if (written.quirks && (type === "plugin" || type === "anthropic"))
    place
      .at("quirks")
      .error("conflicting-keys", '"quirks" are for a Chat Completions server. Remove them.', { key: true });
  if (type === "plugin" && name === undefined && !place.damaged)
    place.error(
      "missing-key",
      '"name" is missing. With "name: x", the provider is ag-provider-x on the PATH.',
    );
  if (base !== undefined && !(/^https?:\/\/[^@/]+(\/|$)/.test(base) && URL.canParse(base)))
    place.at("api_base").error("invalid-value", `"api_base" must be an address such as ${DEFAULT_BASE}.`);
}

export function providerOf(
  written: WrittenProvider,
  key: string | undefined,
  model: WrittenModel,
): ProviderSettings {
  const context = written.max_seq_len ?? model.max_seq_len;
  // The config's check reports what is wrong with a price. An agent's own provider is another model than the priced one.
  const prices =
    model.price && written === model.provider
      ? lowerPrice(model.price, { damaged: true } as Place)
      : undefined;
  if (written.type === "plugin") {
    const { name = "" } = written;
    const command = /[/\\]|^ag-provider-/.test(name) ? name : `ag-provider-${name}`;
    return { type: "plugin", command, model: written.model ?? key ?? "default", context, prices };
  }
  const quirks = written.quirks && lowerQuirks(written.quirks);
  const variable = written.api_key_env;
  const apiKey = written.api_key ?? (variable && (getOwn(process.env, variable) ?? ""));
  if (written.type !== "openai") {
    const { type: vendor, api_base: baseUrl, model = "" } = written;
    return { type: "vendor", vendor, baseUrl, apiKey, model, context, quirks, prices };
  }
  return {
    type: "openai",
    baseUrl: `${(written.api_base ?? DEFAULT_BASE).replace(/(\/v1)?\/*$/, "")}/v1`,
    apiKey: apiKey ?? "",
    command: written.server_command,
    startupSeconds: written.startup_timeout_secs ?? 300,
    model: written.model ?? "default",
    context,
    quirks,
    prices,
  };
}

const quoted = (word: string): string =>
  /^[\w./:@=+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** The settings of a model that ran in the daemon are not checked, so they may hold anything. */
function wordOf(setting: unknown): string | undefined {
  const [first] = [setting].flat();
  return typeof first === "string" || typeof first === "number" ? String(first) : undefined;
}

/** `position` gives each model a port of its own. */
export function serverAdvice(key: string, model: WrittenModel, position: number): string {
  const port = 8338 + position;
  const [path, id, file, isq] = [model.path, model.id, model.gguf, model.isq].map(wordOf);
  const command = file
    ? `llama-server --port ${port} --jinja -m ${quoted(path ? `${path}/${file}` : file)}`
    : `mistralrs serve --port ${port} -m ${quoted(path ?? id ?? "MODEL")}${isq ? ` --isq ${quoted(isq)}` : ""}`;
  return [
    `The model "${key}" has no provider, and no model runs inside the leader. Add a server to it:`,
    "    provider:",
    "      type: openai",
    `      api_base: "http://127.0.0.1:${port}"`,
    `      server_command: ${JSON.stringify(command)}`,
  ].join("\n");
}
