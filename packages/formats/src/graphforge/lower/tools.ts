import type { JsonSchema } from "@graph/spec";
import type { ToolEntry } from "@graph/spec/plan";
import type { Agent, Config, Retriever } from "../model.ts";
import { RETRIEVER } from "./steps.ts";

/** What GraphForge scaffolds for every tool. */
const QUERY: JsonSchema = { type: "object", properties: { query: { type: "string" } }, required: ["query"] };

export function retrievalTool(
  { url, keyVariable, collection, embedding, topK }: Retriever,
  { urls }: Config,
  dir: string,
): ToolEntry {
  const config = {
    ...(url !== undefined && { index: url }),
    ...(keyVariable !== undefined && { api_key: `\${${keyVariable}}` }),
    collection,
    embedding: `${embedding.provider}/${embedding.name}`,
    top_k: topK,
    sources: urls,
  };
  return { source: { kind: "plugin", config: { plugin: "@graph/plugin-retrieval", config }, dir } };
}

export function lowerTools({ tools, retriever, config, projectRoot }: Agent): Record<string, ToolEntry> {
  const entries = tools.map(({ name, description, code, serverUrl: url }): [string, ToolEntry] => [
    name,
    url === undefined
      ? { run: code.ref, description, defaultInput: QUERY }
      : { source: { kind: "mcp", config: { mcp: { url } }, dir: projectRoot } },
  ]);
  if (retriever) entries.push([RETRIEVER, retrievalTool(retriever, config, projectRoot)]);
  return Object.fromEntries(entries);
}
