import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { realPath } from "@graph/runtime/internal";
import { didYouMean } from "@graph/spec/errors";
import type { Place } from "@graph/spec/internal";
import { getOwn } from "@graph/spec/json";
import { digest } from "../digest.ts";
import { BUILT_IN } from "../tools/names.ts";
import { checkMediaModels, type MediaModels, mediaModelsOf } from "./media-models.ts";
import { checkProvider, type ProviderSettings, providerOf, serverAdvice } from "./provider.ts";
import type { WrittenAgent, WrittenConfig } from "./shape.ts";
import { checkSources, type Source, sourcesOf } from "./sources.ts";

const DEFAULTS = {
  system_prompt_mode: "merged",
  history_limit: 0,
  inference_retries: 3,
  inference_retry_delay_ms: 500,
  enable_oom_recovery: true,
  tool_timeout_secs: 60,
  tool_output_limit: 20_000,
  max_tool_rounds: 25,
  max_cycle_turns: 10,
  max_interruptions: 5,
} as const satisfies WrittenAgent;

/** A source never stops, so a history without a limit would make each turn slower than the last. */
const HISTORY_WITH_SOURCES = 100;

const COMPRESSION = { threshold: 0.5, inverse_probability: 0.9, resummarize_probability: 0.1 };

type Lists = "inputs" | "output" | "system" | "excluded_from_summary" | "allow_paths" | "tools";

/** An agent's keys with their defaults, and with absolute paths that have no links. */
export interface Agent
  extends Omit<WrittenAgent, Lists | keyof typeof DEFAULTS | "sources" | "provider">,
    Required<Pick<WrittenAgent, keyof typeof DEFAULTS>>,
    Record<Lists, string[]> {
  name: string;
  /** Its entry in the config, unchanged. The agents that it spawns start from a copy. */
  written: WrittenAgent;
  provider?: ProviderSettings;
  /** Those of `route` and `answer_in`. */
  mediaModels: MediaModels;
  /** Set if it has no usable provider: the reason, for its status. */
  unavailable?: string;
  sources: Source[];
  compression: typeof COMPRESSION;
  compression_db_path: string;
}

export const folderAt = (path: string, dir: string): string =>
  realPath(resolve(dir, path.replace(/^~(?=\/|$)/, homedir)));

export function agentOf(name: string, written: WrittenAgent, config: WrittenConfig, dir: string): Agent {
  const absolute = (path: string): string => folderAt(path, dir);
  const one = (path: string | undefined): string | undefined => path && absolute(path);
  const all = (paths: string | string[] = []): string[] => [...new Set([paths].flat().map(absolute))];
  const { models = {} } = config;
  const { model: key = "" } = written;
  const model = getOwn(models, key) ?? {};
  const provider = written.provider ?? model.provider;
  const [output, stream] = [all(written.output), one(written.stream_output)];
  // Even with no output, the next turn must learn of the calls that an unanswered one had made.
  const hasTools = Boolean(written.tools?.length || written.heavy_tools?.length);
  const ownResults = hasTools ? absolute(join(".graph", "agents", "tool_output", digest(name))) : undefined;
  const sources = written.inputs?.length ? sourcesOf(written) : [];
  const beside = output[0] ?? stream;
  return {
    ...DEFAULTS,
    ...(model.system_prompt_mode && { system_prompt_mode: model.system_prompt_mode }),
    ...(sources.length > 0 && { history_limit: HISTORY_WITH_SOURCES }),
    ...(written as object),
    name,
    written,
    host: written.host ?? config.default_host,
    provider: provider && providerOf(provider, written.model, model),
    mediaModels: mediaModelsOf(written, config),
    unavailable:
      provider || written.graph ? undefined : serverAdvice(key, model, Object.keys(models).indexOf(key)),
    sources,
    inputs: all(written.inputs),
    output,
    stream_output: stream,
    tool_output: one(written.tool_output) ?? (output[0] ? join(output[0], "tool_output") : ownResults),
    system: all(written.system),
    excluded_from_summary: all(written.excluded_from_summary),
    allow_paths: all(written.allow_paths),
    tools: [...new Set([...(written.tools ?? []), ...(written.heavy_tools ?? [])])],
    sampling: { ...config.sampling, ...written.sampling },
    compression: { ...COMPRESSION, ...config.compression, ...written.compression },
    compression_db_path:
      one(written.compression_db_path) ??
      join(beside ? dirname(beside) : dir, ".agent_context/compression.db"),
  };
}

/** The folders that are an agent's own. */
export function foldersOf({ inputs, output, system, stream_output, tool_output }: Agent): string[] {
  return [...new Set([...inputs, ...output, ...system, stream_output ?? [], tool_output ?? []].flat())];
}

export const providersOf = ({ provider, mediaModels }: Agent): ProviderSettings[] =>
  [provider ?? [], Object.values(mediaModels).map((model) => model.provider)].flat();

export function checkAgent(agent: Agent, { models = {} }: WrittenConfig, place: Place): void {
  const { name, model, graph, provider } = { ...agent.written, name: agent.name };
  if (!/^[^\p{Cc}]{1,100}$/u.test(name))
    place.error("invalid-value", "An agent's name must be one line of up to 100 characters.", { key: true });
  if (provider) checkProvider(provider, place.at("provider"));
  checkMediaModels(agent.written, { models }, place);
  if (graph !== undefined && (model !== undefined || provider || agent.tools.length > 0)) {
    const message =
      'A graph has its own models and tools. Remove "graph", or "model", "provider" and "tools".';
    place.at("graph").error("conflicting-keys", message, { key: true });
  } else if (graph === undefined && !provider && !place.damaged) {
    const hint = didYouMean(model ?? "", Object.keys(models));
    if (model === undefined)
      place.error("missing-key", `"${name}" needs a "model" or a "graph".`, { key: true });
    else if (!getOwn(models, model))
      place.at("model").error("unknown-model", `There is no "${model}" under "models".${hint}`);
  }

  const runsCommands = agent.tools.some((tool) => BUILT_IN.get(tool) === "execute_command");
  if (runsCommands && agent.allow_commands === undefined && !agent.allow_shell) {
    const advice =
      'Add a list such as "allow_commands: [ls, date]", or "allow_shell: true" for any shell line.';
    place.at("tools").warning("no-commands", `"${name}" may run no program yet. ${advice}`, { key: true });
  }
  checkSources(agent.written, place);
}
