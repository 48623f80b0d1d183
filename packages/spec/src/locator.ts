import * as yaml from "yaml";
import type { Location } from "./diagnostics.ts";
import type { SourceText } from "./source.ts";

export type DocumentPath = readonly (string | number)[];

/** Which part of an entry to point at: its key, or words inside its value. */
export interface Focus {
  key?: boolean;
  words?: readonly string[];
}

/** Says where and how a file's values are written. */
export interface Locator {
  /** For a path that is not in the file, the nearest entry above it. */
  locate(path: DocumentPath, focus?: Focus): Location;
  /** A number or a boolean as it is written, such as `3.10` or `True`. */
  spelling(path: DocumentPath): string | undefined;
  /** Whether the value is written with an anchor. */
  hasAnchor?(path: DocumentPath): boolean;
}

interface Entry {
  key?: unknown;
  value: unknown;
  /** False if the path leaves the file, and this is the last entry on the way. */
  found: boolean;
}

/** Finds the values of a parsed file in its text, through aliases and merge keys. `onSpelt` hears of each that is read as written. */
export function createLocator(
  tree: yaml.Document,
  source: SourceText,
  onSpelt?: (scalar: yaml.Scalar) => void,
): Locator {
  const anchored = new Map<yaml.Alias, unknown>();
  const indexes = new Map<yaml.YAMLMap, Map<string, yaml.Pair>>();

  function resolve(node: unknown): unknown {
    if (!yaml.isAlias(node)) return node;
    // The library would walk the whole file for each alias.
    if (anchored.size === 0) {
      const anchors = new Map<string | undefined, unknown>();
      yaml.visit(tree, {
        Node(_, each) {
          if (yaml.isAlias(each)) anchored.set(each, anchors.get(each.source));
          else anchors.set(each.anchor, each);
        },
      });
    }
    return anchored.get(node);
  }

  function pairOf(map: unknown, name: string): yaml.Pair | undefined {
    if (!yaml.isMap(map)) return undefined;
    const index = indexes.get(map) ?? new Map(map.items.map((pair) => [String(pair.key), pair]));
    indexes.set(map, index);
    const merged = resolve(index.get("<<")?.value);
    let pair = index.get(name);
    for (const base of yaml.isSeq(merged) ? merged.items : [merged]) pair ??= pairOf(resolve(base), name);
    return pair;
  }

  function find(path: DocumentPath): Entry {
    let entry: Entry = { value: tree.contents, found: true };
    for (const name of path) {
      const parent = resolve(entry.value);
      const pair = pairOf(parent, String(name));
      const item = yaml.isSeq(parent) ? parent.items[Number(name)] : undefined;
      if (!pair && !item) return { ...entry, found: false };
      entry = { key: pair?.key, value: pair ? pair.value : item, found: true };
    }
    return entry;
  }

  return {
    locate(path, focus = {}) {
      const { key, value, found } = find(path);
      const isBlank = value === null || (yaml.isScalar(value) && value.value === null && !value.source);
      const atKey = focus.key || !found || isBlank || (yaml.isCollection(value) && !value.flow);
      const target = (atKey ? key : undefined) ?? value;
      const [start, end] = (yaml.isNode(target) && target.range) || [0, 0];
      return source.locate(start, end, focus.words);
    },
    hasAnchor(path) {
      const { value, found } = find(path);
      return found && yaml.isNode(value) && Boolean(value.anchor);
    },
    spelling(path) {
      const scalar = resolve(find(path).value);
      if (!yaml.isScalar(scalar)) return undefined;
      onSpelt?.(scalar);
      return scalar.source;
    },
  };
}
