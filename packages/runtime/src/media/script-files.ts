import { isList, isObject, type Json } from "@graph/spec/json";

// A run keeps its mock script, so each `{ $file: path }` in it has become a data: URL with a name and no type.

const START = "data:;name=";

export const scriptFileUrl = (name: string, base64: string): string =>
  `${START}${encodeURIComponent(name)};base64,${base64}`;

/** The answer with what `take` gives for each of those, whatever its node declares. */
export async function takeScriptFiles(value: Json, take: (url: string) => Promise<Json>): Promise<Json> {
  if (typeof value === "string" && value.startsWith(START)) return take(value);
  if (!isList(value) && !isObject(value)) return value;
  const entries: [string, Json][] = [];
  for (const [key, part] of Object.entries(value)) entries.push([key, await takeScriptFiles(part, take)]);
  return isList(value) ? entries.map(([, part]) => part) : Object.fromEntries(entries);
}

export const hasScriptFiles = (value: unknown): boolean =>
  typeof value === "string"
    ? value.startsWith(START)
    : typeof value === "object" && value !== null && Object.values(value).some(hasScriptFiles);
