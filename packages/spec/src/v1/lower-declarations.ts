import { dirname } from "pathe";
import { didYouMean, nearest } from "../errors/suggest.ts";
import {
  isObject,
  type Json,
  type JsonObject,
  type JsonSchema,
  mapValues,
  setOwn,
  toText,
} from "../json/values.ts";
import { splitModel } from "../plan/models.ts";
import type { BuiltInReducer, GraphPlan, Limits, ModelEntry, StateField, ToolEntry } from "../plan/plan.ts";
import { parseLongForm, parseType } from "../schema/fields.ts";
import { checkMemoryEntry } from "./check-memory-tools.ts";
import type { GraphDraft } from "./draft.ts";
import { fromRoot, lowerCodeRef } from "./files.ts";
import { noteOrigins } from "./origins.ts";
import type { Place } from "./place.ts";
import { lowerPrice } from "./price.ts";
import { checkQuirks, lowerQuirks } from "./quirks.ts";
import type { FileKeys } from "./shape.ts";
import { eachString, lowerFields, milliseconds, perSecond, placedWords, reporter } from "./values.ts";

/** Each built-in reducer, with the types of field that it works on. */
const REDUCERS: Record<BuiltInReducer, string[]> = {
  replace: [],
  append: ["array"],
  messages: ["array"],
  merge: ["object"],
  sum: ["number", "integer"],
};
const TOOL_SOURCES = ["mcp", "plugin", "command", "graph", "memory"] as const;
/** The node that calls a tool may be in a map. */
const CALLER_NAMES = { item: (): JsonSchema => ({}), index: (): JsonSchema => ({ type: "integer" }) };

export async function lowerState(fields: FileKeys["state"], graph: GraphDraft): Promise<StateField[]> {
  const state: StateField[] = [];
  for (const [key, type] of Object.entries((fields ?? {}) as JsonObject)) {
    const place = graph.place.at("state", key);
    const isLong = isObject(type) && ["type", "reduce", "scope"].some((keyword) => keyword in type);
    const { reduce = "replace", scope = "run" } = isLong ? type : {};
    const schema = isLong
      ? parseLongForm(type, reporter(place), [], ["reduce", "scope"])
      : parseType(type, reporter(place), []);
    noteOrigins(schema, type, place);
    if (scope !== "run" && scope !== "thread")
      place.at("scope").error("type-mismatch", '"scope" must be run or thread.');
    state.push({
      name: key.replace(/\?$/, ""),
      schema,
      reduce: await lowerReducer(toText(reduce), schema, place.at("reduce"), graph),
      scope: scope === "thread" ? "thread" : "run",
    });
  }
  return state;
}

async function lowerReducer(
  name: string,
  schema: JsonSchema,
  place: Place,
  graph: GraphDraft,
): Promise<StateField["reduce"]> {
  if (/[#/]/.test(name)) return lowerCodeRef(name, place, graph.context);
  if (!Object.hasOwn(REDUCERS, name)) {
    const hint = didYouMean(name, [...Object.keys(REDUCERS), "./file.ts#name"]);
    place.error("type-mismatch", `"${name}" is not a reducer.${hint}`);
    return (nearest(name, Object.keys(REDUCERS)) ?? "replace") as BuiltInReducer;
  }
  const types = REDUCERS[name as BuiltInReducer];
  if (types.length > 0) schema.type ??= types[0];
  if (types.length > 0 && !types.includes(String(schema.type))) {
    place.error(
      "type-mismatch",
      `"reduce: ${name}" needs a field of type ${types.join(" or ")}, not ${schema.type}.`,
    );
  }
  return name as BuiltInReducer;
}

export function lowerModels(
  models: FileKeys["models"],
  place: Place,
  dir: string,
): Record<string, ModelEntry> {
  return mapValues(models ?? {}, (entry, alias) => {
    const settings: Exclude<typeof entry, string> = typeof entry === "string" ? { model: entry } : entry;
    const { model = "", price } = settings;
    const [kind, another] = (["provider", "plugin", "command"] as const).filter(
      (key) => settings[key] !== undefined,
    );
    if (another) {
      const message = `A model has one provider: keep "${kind}" or "${another}".`;
      place.at(alias, another).error("conflicting-keys", message, { key: true });
    }
    const provider = kind && settings[kind];
    const config = settings.config as JsonObject | undefined;
    const source = kind && kind !== "provider" ? { kind, name: provider as string, config, dir } : undefined;
    if (config && !source) {
      const message =
        '"config" goes with "plugin" or "command". To send settings to a vendor, use "options".';
      place.at(alias, "config").error("conflicting-keys", message, { key: true });
    }
    if (provider === undefined && model !== "" && !/^[^/]+\/.|\$\{/.test(model)) {
      place
        .at(alias)
        .error(
          "type-mismatch",
          `"${model}" names no provider. Write provider/model, such as openai/${model}.`,
        );
    }
    if (settings.quirks && !source)
      checkQuirks(settings.quirks, splitModel({ provider, model })[0], place.at(alias, "quirks"));
    return {
      provider,
      source,
      model,
      baseUrl: settings.base_url,
      apiKeyEnv: settings.api_key_env,
      ...(price && lowerPrice(price, place.at(alias, "price"))),
      context: settings.context,
      rate: perSecond(settings.rate),
      options: settings.options as JsonObject | undefined,
      quirks: settings.quirks && lowerQuirks(settings.quirks),
    };
  });
}

/** Lowering a graph leads back here, so the caller supplies that step. */
type LowerToolGraph = (file: string, place: Place, caller: GraphDraft) => Promise<GraphDraft | undefined>;

export async function lowerTools(
  tools: FileKeys["tools"],
  graph: GraphDraft,
  lowerToolGraph: LowerToolGraph,
): Promise<Record<string, ToolEntry>> {
  const entries: Record<string, ToolEntry> = {};
  for (const [alias, keys] of Object.entries(tools ?? {})) {
    const place = graph.place.at("tools", alias);
    const {
      run,
      description,
      input,
      with: fixed,
      approve,
      timeout,
      max_chars: maxChars,
      writes,
      ...config
    } = keys;
    const kinds = (["run", ...TOOL_SOURCES] as const).filter((kind) => keys[kind] !== undefined);
    if (kinds.length > 1) {
      place
        .at(kinds[1] as string)
        .error("conflicting-keys", `A tool has one source: keep "${kinds[0]}" or "${kinds[1]}".`, {
          key: true,
        });
    }
    if (keys.mcp && (keys.mcp.command === undefined) === (keys.mcp.url === undefined)) {
      place.at("mcp").error("missing-key", 'An MCP server needs either "command" or "url".', { key: true });
    }
    if (keys.memory !== undefined) checkMemoryEntry(keys, place);
    const oauth = keys.mcp?.oauth;
    if (oauth && keys.mcp?.url === undefined)
      place.at("mcp", "oauth").error("conflicting-keys", '"oauth" goes with "url".', { key: true });
    if (oauth?.client_secret !== undefined && oauth.client_id === undefined)
      place.at("mcp", "oauth").error("missing-key", '"client_secret" needs a "client_id".', { key: true });
    const silence = milliseconds(keys.mcp?.timeout);
    if (silence !== undefined) config.mcp = { ...keys.mcp, timeout: silence / 1000 };
    eachString(fixed as Json, place.at("with"), (source, at) =>
      graph.uses.push({ source, kind: "template", place: at, locals: CALLER_NAMES }),
    );
    for (const key of ["timeout", "max_output_bytes"] as const) {
      if (keys[key] !== undefined && keys.command === undefined)
        place.at(key).error("conflicting-keys", `"${key}" goes with "command".`, { key: true });
    }
    const called =
      keys.graph === undefined
        ? undefined
        : await lowerCalled(alias, keys.graph, fixed, graph, lowerToolGraph);
    const schema = lowerFields(input, place.at("input")) ?? called?.input;
    if (typeof approve === "string") {
      const locals = {
        ...CALLER_NAMES,
        tool: (): JsonSchema => ({ type: "string" }),
        args: (): JsonSchema => schema ?? {},
      };
      graph.uses.push({ source: approve, kind: "condition", place: place.at("approve"), locals });
    }
    const kind = TOOL_SOURCES.find((candidate) => kinds.includes(candidate));
    setOwn(entries, alias, {
      run: run === undefined ? undefined : await lowerCodeRef(run, place.at("run"), graph.context),
      source: kind && {
        kind,
        config: { ...config, timeoutMs: milliseconds(timeout) } as JsonObject,
        dir: fromRoot(dirname(place.file), graph.context),
      },
      description: description ?? called?.description,
      input: schema,
      with: fixed as JsonObject | undefined,
      approve: approve || undefined,
      maxChars,
      writes: writes === undefined ? undefined : placedWords(writes, place).map(([field]) => field),
    });
  }
  return entries;
}

async function lowerCalled(
  alias: string,
  file: string,
  fixed: unknown,
  graph: GraphDraft,
  lowerToolGraph: LowerToolGraph,
): Promise<GraphPlan | undefined> {
  const place = graph.place.at("tools", alias);
  eachString(fixed as Json, place.at("with"), (text, at) => {
    if (!/\$\{\w+(:-[^}]*)?\}/.test(text)) return;
    const advice = 'Read it in the "models" or "tools" of that graph.';
    at.error("unknown-name", `A graph's input is recorded, so it cannot come from \${NAME}. ${advice}`);
  });
  const called = (await lowerToolGraph(file, place.at("graph"), graph))?.plan;
  if (!called) return undefined;
  graph.plan.toolGraphs ??= {};
  setOwn(graph.plan.toolGraphs, alias, called);
  return called;
}

export function lowerLimits(limits: FileKeys["limits"] = {}): Limits {
  const longest = milliseconds(limits.max_seconds);
  return {
    maxCost: limits.max_cost,
    maxTokens: limits.max_tokens,
    maxModelCalls: limits.max_model_calls,
    maxUnits: limits.max_units,
    maxSteps: limits.max_steps,
    maxSeconds: longest === undefined ? undefined : longest / 1000,
    maxParallel: limits.max_parallel ?? 8,
  };
}
