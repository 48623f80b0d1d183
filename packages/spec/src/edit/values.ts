import { getOwn, isList, isObject, type Json } from "../json/values.ts";
import type { DocumentPath } from "../locator.ts";

export function valueAt(root: Json | undefined, path: DocumentPath): Json | undefined {
  let value = root;
  for (const step of path)
    value = isList(value) ? value[Number(step)] : isObject(value) ? getOwn(value, String(step)) : undefined;
  return value;
}

/** The order of keys does not count. */
export function isSame(a: Json | undefined, b: Json | undefined): boolean {
  if (isList(a)) return isList(b) && a.length === b.length && a.every((item, at) => isSame(item, b[at]));
  if (!isObject(a) || !isObject(b)) return a === b;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => isSame(a[key], getOwn(b, key)));
}

/** A copy of `root` with `value` at `path`. Undefined takes the entry out. */
export function withValue(root: Json | undefined, path: DocumentPath, value: Json | undefined): Json {
  const [step, ...rest] = path;
  if (step === undefined) return value ?? null;
  const inner = rest.length === 0 ? value : withValue(valueAt(root, [step]), rest, value);
  if (isList(root)) return root.toSpliced(Number(step), 1, ...(inner === undefined ? [] : [inner]));
  const object = isObject(root) ? root : {};
  if (inner !== undefined) return { ...object, [step]: inner };
  return Object.fromEntries(Object.entries(object).filter(([key]) => key !== String(step)));
}
