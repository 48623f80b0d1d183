import { isList, isObject, type Json } from "@graph/spec/json";

export type KeyPath = readonly (string | number)[];

/** As JavaScript reaches it: `nodes.draft.next[0]`. */
export function placeOf(path: KeyPath): string {
  const stepOf = (key: string | number): string =>
    typeof key === "string" && /^[\p{L}\p{M}\p{N}_$-]+$/u.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
  return path.map(stepOf).join("").replace(/^\./, "");
}

/** JSON text with each key on a line of its own, so that the line of a diagnostic tells its key. */
export const textOf = (value: Json): string => JSON.stringify(value, null, 1);

/** The path of each line of `textOf(value)`. */
export function pathsByLine(value: Json, path: KeyPath, paths: KeyPath[] = []): KeyPath[] {
  const entries = isList(value) ? [...value.entries()] : isObject(value) ? Object.entries(value) : [];
  paths.push(path);
  for (const [key, part] of entries) pathsByLine(part, [...path, key], paths);
  if (entries.length > 0) paths.push(path);
  return paths;
}
