import { getOwn, isObject, type Json, type JsonObject } from "../json/values.ts";
import type { NodeType } from "../nodes/node-type.ts";
import type { Default, NodeDraft } from "./draft.ts";

/** The keys of `defaults` that make sense on this node and that it does not set itself. */
export function defaultsFor(type: NodeType, keys: JsonObject, draft: NodeDraft): Map<string, Default> {
  const { graph, role, id } = draft;
  const hasChoice = (name: Json): boolean =>
    isObject(keys.next) && getOwn(keys.next, String(name)) !== undefined;
  const exhausted = graph.defaults.get("on_exhausted");

  function applies(key: string, { value, owner }: Default): boolean {
    // A default that names nodes or state fields holds only in the graph that declares it, and not in its children.
    const local = owner === graph;
    if (key.startsWith("system") && (keys.system !== undefined || keys.system_file !== undefined))
      return false;
    switch (key) {
      case "retry":
      case "timeout":
        return type.failsByItself;
      case "on_failure":
        return (
          type.failsByItself &&
          (!isObject(value) || (local && role === "node" && ![value.next].flat().map(String).includes(id)))
        );
      case "public":
        // A map or a child that had it would overrule the nodes inside, and a verdict in JSON is not for the end user.
        return value === true ? type.writesProse?.(keys) === true : !type.holdsNodes;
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
      case "history":
        if (!local && !graph.plan.state.some(({ name }) => name === value)) return false;
    }
    return key in (type.defaults ?? {}) && (type.takesDefault?.(key, keys, () => hasChoice(value)) ?? true);
  }

  return new Map([...graph.defaults].filter(([key, entry]) => !(key in keys) && applies(key, entry)));
}
