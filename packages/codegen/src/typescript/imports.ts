import { dirname, relative } from "pathe";
import type { CompileOptions } from "../target.ts";

export const DEFAULT_RUNTIME = "@graph/runtime";

/**
 * The name to import another of Graph's packages by: `@graph/mcp` beside `@graph/runtime`, or `@graph/toolkit/mcp`
 * inside `@graph/toolkit`.
 */
export function siblingPackage({ runtime = DEFAULT_RUNTIME }: CompileOptions, name: string): string {
  return `${runtime.replace(/\/runtime(\/bare)?$|\/bare$/, "")}/${name}`;
}

/** How the file `from` imports the file `to`. Both are from the output folder. */
export function specifier(from: string, to: string, { out, importExtension = "js" }: CompileOptions): string {
  const path = relative(`${out}/${dirname(from)}`, `${out}/${to}`);
  const spelt = importExtension === "js" ? path.replace(/\.([cm]?)tsx?$/, ".$1js") : path;
  return spelt.startsWith("../") ? spelt : `./${spelt}`;
}

/** Biome's order of characters, in which a capital comes just before its small letter. */
const ORDER = `/_-,;:!?.'"()[]{}@*\\&#%\`^+<=>|~$0123456789AaBbCcDdEeFfGgHhIiJjKkLlMmNnOoPpQqRrSsTtUuVvWwXxYyZz`;

const ranks = (text: string): number[] =>
  (text.match(/\d+|./gsu) ?? []).flatMap((part) => {
    if (/\d/.test(part)) return [ORDER.indexOf("0"), part.length, Number(part)];
    return ORDER.includes(part) ? ORDER.indexOf(part) : ORDER.length + (part.codePointAt(0) as number);
  });

/** Protocols, packages, aliases, then paths from the farthest to the nearest. */
function distance(source: string): number[] {
  if (source.startsWith(".")) return [3, -(source.match(/\.\.\//g)?.length ?? 0)];
  return [/^\w+:/.test(source) ? 0 : /^([#~$%]|@\/)/.test(source) ? 2 : 1, 0];
}

function sortedBy<T>(items: Iterable<T>, rank: (item: T) => number[]): T[] {
  const compare = (a: number[], b: number[]): number => {
    const at = a.findIndex((each, index) => each !== b[index]);
    return at < 0 ? a.length - b.length : (a[at] as number) - (b[at] ?? -1);
  };
  return Array.from(items, (item) => ({ item, rank: rank(item) }))
    .sort((a, b) => compare(a.rank, b.rank))
    .map(({ item }) => item);
}

/** In the order that Biome wants between braces. An entry may be `type name` or `name as local`. */
export const sortedNames = (names: Iterable<string>): string[] =>
  sortedBy(new Set(names), (name) => ranks(name.replace(/^type (?!as )|.* as /, "")));

/** The statements, which are given by their sources, in Biome's order. */
export const sortedImports = (statements: Iterable<readonly [source: string, text: string]>): string =>
  sortedBy(statements, ([source]) => [...distance(source), ...ranks(source)])
    .map(([, text]) => `${text}\n`)
    .join("");
