import { dirname, resolve } from "node:path";
import { type DocumentPath, parseDocument } from "@graph/spec";
import { valueAt } from "@graph/spec/internal";
import { getOwn, isObject, type Json, type JsonObject, type JsonSchema, toText } from "@graph/spec/json";
import {
  featuresOf,
  type GraphPlan,
  gateAnswerSchema,
  isGraphModule,
  type PlanNode,
  type PromptSettings,
} from "@graph/spec/plan";
import type { Texts } from "./files.ts";

/** An agent, or a gate that asks a model, where it is written. A child that is used twice is written once. */
export interface Site {
  /** As a person names the node, such as `reviews/each`. There is one for each use. */
  names: [string, ...string[]];
  file: string;
  path: DocumentPath;
  /** Its keys in the file. */
  written: JsonObject;
  node: PlanNode;
  settings: PromptSettings;
  /** What its model's answer must fit, unless that is plain text. */
  schema: JsonSchema | undefined;
  models: GraphPlan["models"];
}

export const documentIn = (texts: Texts, file: string): Json | undefined =>
  parseDocument(texts.get(file) ?? "", file).document?.value;

/** In the order of the files. Children that are written in code are passed over. */
export function sitesOf(plan: GraphPlan, root: string, texts: Texts): Site[] {
  const sites = new Map<string, Site>();

  function inFile(graph: GraphPlan, from: string, named: Json | undefined, prefix: string): void {
    if (typeof named !== "string" || isGraphModule(named)) return;
    const file = resolve(dirname(from), named);
    const document = documentIn(texts, file);

    function inGraph(inner: GraphPlan, path: DocumentPath, before: string): void {
      for (const node of inner.nodes) inNode(inner, node, [...path, "nodes", node.id], before + node.id);
      if (inner.finally) inNode(inner, inner.finally, [...path, "finally"], `${before}finally`);
    }

    function inNode(inner: GraphPlan, node: PlanNode, path: DocumentPath, name: string): void {
      const written = valueAt(document, path);
      if (!isObject(written)) return;
      const { items, child, chat, isConversation, output, prose, tools = [] } = featuresOf(node);
      if (items) inNode(inner, items.each, [...path, "each"], `${name}/each`);
      if (child && written.nodes) inGraph(child.graph, path, `${name}/`);
      else if (child) inFile(child.graph, file, written.file, `${name}/`);
      for (const alias of tools) {
        const called = getOwn(graph.toolGraphs ?? {}, alias);
        if (called) inFile(called, file, valueAt(document, ["tools", alias, "graph"]), `${name}/${alias}/`);
      }
      // With either key, a gate never comes to its model.
      const decides = !prose && (written.pinned !== undefined || written.default !== undefined);
      if (!chat || !isConversation || decides) return;
      const key = JSON.stringify([file, path]);
      const schema = prose ? undefined : (output ?? gateAnswerSchema(node.choices ?? []));
      const known = sites.get(key);
      if (known) known.names.push(name);
      else
        sites.set(key, {
          names: [name],
          file,
          path,
          written,
          node,
          settings: chat,
          schema,
          models: inner.models,
        });
    }

    inGraph(graph, [], prefix);
  }

  inFile(plan, root, root, "");
  return [...sites.values()];
}

/** The file that a node's own `system_file` or `prompt_file` names. */
export function textFileOf({ file, written }: Site, key: "system" | "prompt"): string | undefined {
  const named = written[`${key}_file`];
  return named === undefined ? undefined : resolve(dirname(file), toText(named));
}
