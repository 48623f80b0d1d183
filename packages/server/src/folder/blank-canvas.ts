import { canonicalJson, isObject, type Json } from "@graph/spec/json";

/** A Loop Designer document with no nodes yet. It is the one invalid graph that may be created, to be drawn on. */
export function isBlankCanvas(path: string, text: string): boolean {
  let value: Json;
  try {
    value = JSON.parse(text);
  } catch {
    return false;
  }
  if (!path.endsWith(".json") || !isObject(value)) return false;
  const { name = "", version = "", budget = 0, ...rest } = value;
  const hasPlainSettings =
    typeof name === "string" && typeof version === "string" && typeof budget === "number";
  return hasPlainSettings && canonicalJson(rest) === canonicalJson({ nodes: {}, edges: [] });
}
