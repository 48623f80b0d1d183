import { type Json, type JsonObject, mapValues } from "../json/values.ts";
import type { PlanNode } from "../plan/plan.ts";
import { DECLARES_MODEL_CALLS } from "./defaults.ts";
import { lowerCodeRef } from "./files.ts";
import { lowerChild } from "./lower-graph.ts";
import { lowerAgent, lowerGate, lowerModelSettings, type Own } from "./lower-model-nodes.ts";
import { lowerNode } from "./lower-node.ts";
import type { NodeReader } from "./node-reader.ts";
import type { NodeKeys, NodeType, Word } from "./shape.ts";

type Lowered<T extends NodeType> = Own<PlanNode & { type: T }> | undefined;
export type Lowering<T extends NodeType> = (
  reader: NodeReader<NodeKeys<T>>,
) => Lowered<T> | Promise<Lowered<T>>;

/** For each type of node, the part of its plan that other types do not have. */
export const lowerOwnKeys: { [T in NodeType]: Lowering<T> } = {
  agent: lowerAgent,
  gate: lowerGate,

  human: (reader) => {
    if (reader.keys.on_timeout !== undefined && reader.keys.timeout === undefined) {
      reader.missing('"on_timeout" needs a "timeout".');
    }
    return {
      type: "human",
      prompt: reader.template("prompt") ?? "{{ previous }}",
      form: reader.resultFields("form"),
      onTimeout: reader.choice("on_timeout"),
    };
  },

  code: async (reader) => {
    const { keys, draft } = reader;
    const callsModel = DECLARES_MODEL_CALLS.some((key) => keys[key] !== undefined);
    return {
      type: "code",
      run:
        keys.run === undefined
          ? undefined
          : await lowerCodeRef(keys.run, draft.at("run"), draft.graph.checking),
      with: reader.template<JsonObject>("with") ?? {},
      output: reader.resultFields("output"),
      writes: reader.stateFields("writes").map(({ name }) => name),
      calls: callsModel
        ? {
            ...(await lowerModelSettings(reader)),
            tools: reader.tools("tools"),
            maxTurns: keys.max_turns ?? 10,
          }
        : undefined,
    };
  },

  command: (reader) => {
    const env = reader.template<Record<string, Word>>("env");
    if (reader.choices && !reader.keys.output) {
      reader.missing(
        'A command chooses by printing JSON, so it needs "output". To branch on its exit code, add a gate.',
      );
    }
    return {
      type: "command",
      command: (reader.template<Word[]>("command") ?? []).map(String),
      stdin: reader.template("stdin"),
      cwd: reader.template("cwd"),
      env: env && mapValues(env, String),
      output: reader.resultFields("output"),
      okCodes: [reader.keys.ok_codes ?? 0].flat(),
    };
  },

  tool: (reader) => ({
    type: "tool",
    tool: reader.tools("tool")[0] ?? "",
    with: reader.template<JsonObject>("with") ?? {},
  }),

  transform: (reader) => ({ type: "transform", value: reader.template<Json>("value") ?? null }),

  map: async (reader) => {
    const { keys, draft } = reader;
    const over = reader.template<Json>("over") ?? [];
    if (reader.choices)
      draft
        .at("next")
        .error("type-mismatch", "A map gives a list, so it cannot choose. Add a gate after it.");
    if (!keys.each) return undefined;
    draft.each = await lowerNode(draft.id, keys.each as Json, draft.at("each"), draft.graph, "each", draft);
    return (
      draft.each.node && {
        type: "map",
        // A folded YAML string ends in a newline, which would turn the list into text.
        over: typeof over === "string" ? over.trim() : over,
        each: draft.each.node,
        maxItems: keys.max_items ?? 100,
        maxParallel: keys.max_parallel,
        settle: keys.settle ?? false,
      }
    );
  },

  graph: async (reader) => {
    const input = reader.template<Json>("with");
    const shared = reader.stateFields("share");
    const child = await lowerChild(reader, shared);
    reader.draft.child = child;
    return child && { type: "graph", graph: child.plan, with: input, share: shared.map(({ name }) => name) };
  },

  output: (reader) => {
    reader.exclusive("value", "fail");
    const value = reader.template<Json>("value");
    return {
      type: "output",
      value: value === undefined ? "{{ previous }}" : value,
      fail: reader.template("fail"),
    };
  },
};
