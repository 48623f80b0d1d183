import { getOwn, isObject, type Json, type JsonObject } from "../json/values.ts";
import type { Default, NodeDraft } from "./draft.ts";
import { type NodeType, ownKeys } from "./shape.ts";

/** The types that can fail by themselves. On a map or a child, a default `retry` would multiply with their nodes'. */
const WORKERS: readonly NodeType[] = ["agent", "gate", "code", "command", "tool"];
const MODEL_SETTINGS = new Set(
  "model fallback_models system system_file repairs max_input_chars max_tokens effort thinking temperature max_turns".split(
    " ",
  ),
);
/** A handler that may call a model says so on its own node, which lets its calls be counted beforehand. */
export const DECLARES_MODEL_CALLS = ["model", "tools", "max_turns"] as const;

/** The keys of `defaults` that make sense on this node and that it does not set itself. */
export function defaultsFor(type: NodeType, keys: JsonObject, draft: NodeDraft): Map<string, Default> {
  const { graph, role, id } = draft;
  const hasChoice = (name: Json): boolean =>
    isObject(keys.next) && getOwn(keys.next, String(name)) !== undefined;
  const exhausted = graph.defaults.get("on_exhausted");

  function applies(key: string, { value, owner }: Default): boolean {
    // What names nodes or state means nothing in another graph.
    const local = owner === graph;
    const works = WORKERS.includes(type);
    if (key.startsWith("system") && (keys.system !== undefined || keys.system_file !== undefined))
      return false;
    switch (key) {
      case "retry":
      case "timeout":
        return works;
      case "on_failure":
        return (
          works &&
          (!isObject(value) || (local && role === "node" && ![value.next].flat().map(String).includes(id)))
        );
      case "delay":
      case "pause":
      case "units":
        return role === "node";
      case "join":
      case "reset":
      case "set":
      case "remember":
        return local && role === "node";
      case "on_exhausted":
        return hasChoice(value);
      case "max_visits":
        return keys.on_exhausted !== undefined || (exhausted !== undefined && hasChoice(exhausted.value));
      case "fallback":
        return type === "gate" && hasChoice(value);
      case "on_timeout":
        return type === "human" && keys.timeout !== undefined && hasChoice(value);
      case "history":
        return key in ownKeys[type] && (local || graph.plan.state.some(({ name }) => name === value));
    }
    if (type === "code")
      return MODEL_SETTINGS.has(key) && DECLARES_MODEL_CALLS.some((declared) => declared in keys);
    return key in ownKeys[type];
  }

  return new Map([...graph.defaults].filter(([key, entry]) => !(key in keys) && applies(key, entry)));
}
