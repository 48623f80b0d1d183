import { createHash } from "node:crypto";
import { getOwn, type Json, type JsonObject } from "@graph/spec/json";
import {
  featuresOf,
  type GenerateNode,
  type GraphPlan,
  isMediaId,
  modelEntry,
  splitModel,
  type TranscribeNode,
} from "@graph/spec/plan";
import type { RunEvent } from "../../events.ts";
import type { Attachment } from "../../extensions/provider.ts";
import { type GraphIndex, toolsOf } from "./graph-index.ts";

// A journal has the prompts but not the rest of a request. The rest is worked out from the plan, which every run
// stores.

/** Gives what a node asks of a model besides its prompts, under the keys of a graph file. */
export function requestsOf(
  events: readonly RunEvent[],
  names: GraphIndex,
): (path: string) => JsonObject | undefined {
  return (path) => {
    const named = names.nodes.find((node) => node.path === names.generalPath(path));
    if (named && featuresOf(named.plan).mediaWork) return mediaRequest(named.plan as MediaNode, named.graph);
    const settings = named && featuresOf(named.plan).chat;
    if (!settings) return undefined;
    const { plan: node, graph } = named;
    const override = events.find((event) => event.event === "run_start")?.model;
    const models = override === undefined ? [settings.model, ...(settings.fallbackModels ?? [])] : [override];
    const attachments = events.flatMap((event) =>
      event.event === "prompt" && names.matchingPaths(event.node).includes(path)
        ? (event.attachments ?? [])
        : [],
    );
    const { handler, builtIn, output } = featuresOf(node);
    // Code decides for itself what it asks for.
    const isCode = handler !== undefined || builtIn !== undefined;
    return present({
      models: models.flatMap((name) => modelsNamed(name, graph)),
      // Its prompts are not observed, since a test scripts the code that sends them.
      system: handler ? settings.system : undefined,
      examples: settings.examples,
      max_examples: settings.maxExamples,
      max_tokens: settings.maxTokens,
      temperature: settings.temperature,
      effort: settings.effort,
      thinking: settings.thinking,
      max_input_chars: settings.maxInputChars,
      max_context_tokens: settings.maxContextTokens,
      history: settings.history,
      keep_last: settings.keepLast,
      resident: settings.resident || undefined,
      output: isCode ? undefined : output,
      choices: isCode
        ? undefined
        : node.choices?.map(({ name, description }) => present({ name, description })),
      tools: Object.fromEntries(toolsOf(node).map((name) => [name, toolOf(name, graph)])),
      // The items of a map may ask in any order.
      attachments: handler ? undefined : inOrder(attachments.map(describeAttachment), path),
    });
  };
}

type MediaNode = Partial<Omit<GenerateNode, "type"> & Omit<TranscribeNode, "type">>;

function mediaRequest(node: MediaNode, graph: GraphPlan): JsonObject {
  const {
    model,
    fallbackModels = [],
    make,
    language,
    voice,
    instructions,
    format,
    size,
    quality,
    seconds,
  } = node;
  const models = [model, ...fallbackModels].flatMap((name) => modelsNamed(name, graph));
  return present({ models, make, language, voice, instructions, format, size, quality, seconds });
}

const inOrder = (described: string[], path: string): string[] =>
  path.split("/").includes("each") ? described.toSorted() : described;

function present(keys: Record<string, unknown>): JsonObject {
  const isBlank = (value: unknown): boolean =>
    value === undefined || (typeof value === "object" && Object.keys(value ?? {}).length === 0);
  return Object.fromEntries(Object.entries(keys).filter(([, value]) => !isBlank(value))) as JsonObject;
}

/** A template may give any alias. */
function modelsNamed(name: string | undefined, graph: GraphPlan): Json[] {
  if (name === undefined) return [];
  if (name.includes("{{")) return [name, ...Object.keys(graph.models).map((alias) => modelOf(alias, graph))];
  return [modelOf(name, graph)];
}

function modelOf(name: string, { models }: GraphPlan): Json {
  const entry = modelEntry(name, models);
  const model = splitModel(entry).filter(Boolean).join("/");
  return entry.options ? { model, options: entry.options } : model;
}

function toolOf(name: string, { tools }: GraphPlan): JsonObject {
  const entry = getOwn(tools, name) ?? getOwn(tools, name.split(".")[0] ?? name);
  const { description, input, defaultInput, with: fixed = {}, source, maxChars } = entry ?? {};
  return present({
    description,
    input: input ?? defaultInput,
    max_chars: maxChars,
    only: source?.config.only,
    fixed: Object.keys(fixed).sort(),
  });
}

function describeAttachment(attachment: Attachment): string {
  if ("url" in attachment)
    return isMediaId(attachment.url) ? `${attachment.mediaType} ${attachment.name}` : attachment.url;
  return `${attachment.mediaType} ${createHash("sha256").update(attachment.data, "base64").digest("hex")}`;
}
