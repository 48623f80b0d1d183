import * as yaml from "yaml";
import type { Diagnostic, Location } from "./diagnostics.ts";
import { toJson } from "./plan/copy.ts";
import { messageOf } from "./plan/errors.ts";
import type { Json } from "./plan/json.ts";
import { SourceText } from "./source.ts";

export type DocumentPath = readonly (string | number)[];

/** Which part of an entry to point at: its key, or words inside its value. */
export interface Focus {
  key?: boolean;
  words?: readonly string[];
}

/** A parsed YAML or JSON file that can say where each of its values stands. */
export interface Document {
  readonly file: string;
  readonly value: Json;
  /** For a path that is not in the file, the nearest entry above it. */
  locate(path: DocumentPath, focus?: Focus): Location;
}

export interface ParsedDocument {
  /** Absent if the text is not YAML. */
  document?: Document;
  diagnostics: Diagnostic[];
}

const MAX_CHARACTERS = 16_000_000;
const MAX_ALIASES = 10_000;

const EXPLANATIONS: Partial<Record<yaml.ErrorCode, string>> = {
  TAB_AS_INDENT: "YAML does not allow tabs for indentation. Use spaces.",
  MULTIPLE_DOCS: "The file holds several YAML documents. Keep one, or split the file.",
  NON_STRING_KEY: 'A key must be text. If this is a template, put it in quotes: "{{ … }}".',
  BLOCK_AS_IMPLICIT_KEY:
    'A mapping cannot start here. Check the indentation, and put text that has ": " in quotes.',
};

export function parseDocument(text: string, file: string): ParsedDocument {
  const source = new SourceText(file, text);
  const problem = (code: string, message: string, start = 0, end = start): Diagnostic => ({
    code,
    severity: "error",
    message,
    ...source.locate(start, end),
  });
  if (text.length > MAX_CHARACTERS) {
    const message = `The file has more than ${MAX_CHARACTERS} characters. Split it into child graphs.`;
    return { diagnostics: [{ ...problem("too-large", message), sourceLine: "" }] };
  }

  // The library's own test for repeated keys takes quadratic time.
  const tree = yaml.parseDocument(source.text, {
    merge: true,
    stringKeys: true,
    uniqueKeys: false,
    prettyErrors: false,
  });
  if (tree.errors.length > 0) {
    const diagnostics = tree.errors.map(({ code, message, pos }) =>
      problem("invalid-yaml", explain(code, message, source.locate(...pos).sourceLine), ...pos),
    );
    // After its first complaint on a line, the parser is only guessing.
    return { diagnostics: diagnostics.filter(({ line }, at) => line !== diagnostics[at - 1]?.line) };
  }
  try {
    const diagnostics = repeatedKeys(tree).map(({ value, range }) =>
      problem(
        "invalid-yaml",
        `The key "${value}" is repeated. Remove or rename one.`,
        range?.[0],
        range?.[1],
      ),
    );
    const value = toJson(tree.toJS({ maxAliasCount: MAX_ALIASES }), "The file");
    return { document: { file, value, locate: locator(tree, source) }, diagnostics };
  } catch (error) {
    return { diagnostics: [problem("invalid-yaml", messageOf(error), ...unresolvedAlias(tree))] };
  }
}

/** A graph given as an object. Its diagnostics point into the YAML that it would be written as. */
export function documentOf(object: unknown, file: string): Document {
  const value = toJson(object, "The graph");
  let locate: Document["locate"] | undefined;
  return {
    file,
    value,
    locate(path, focus) {
      if (!locate) {
        const source = new SourceText(file, yaml.stringify(value, { lineWidth: 0 }));
        locate = locator(yaml.parseDocument(source.text, { stringKeys: true, uniqueKeys: false }), source);
      }
      return locate(path, focus);
    },
  };
}

function explain(code: yaml.ErrorCode, message: string, line: string): string {
  const unquotedTemplate = /(:|^\s*-)\s+\{\{/.test(line) && code !== "TAB_AS_INDENT";
  if (unquotedTemplate) return 'A value that starts with {{ must be in quotes: "{{ … }}".';
  return EXPLANATIONS[code] ?? `${message.replace(/\.$/, "")}.`;
}

function repeatedKeys(tree: yaml.Document): yaml.Scalar[] {
  const repeated: yaml.Scalar[] = [];
  yaml.visit(tree, {
    Map(_, map) {
      const seen = new Set<unknown>();
      for (const { key } of map.items) {
        if (!yaml.isScalar(key) || key.value === "<<") continue;
        if (seen.has(key.value)) repeated.push(key);
        seen.add(key.value);
      }
    },
  });
  return repeated;
}

function unresolvedAlias(tree: yaml.Document): [start?: number, end?: number] {
  const anchors = new Set<string | undefined>();
  let range: yaml.Range | null | undefined;
  yaml.visit(tree, {
    Node(_, node) {
      if (!yaml.isAlias(node)) anchors.add(node.anchor);
      else if (!anchors.has(node.source)) range ??= node.range;
    },
  });
  return [range?.[0], range?.[1]];
}

function locator(tree: yaml.Document, source: SourceText): Document["locate"] {
  const indexes = new Map<yaml.YAMLMap, Map<string, yaml.Pair>>();
  const entry = (map: yaml.YAMLMap, name: string): yaml.Pair | undefined => {
    if (!indexes.has(map)) indexes.set(map, new Map(map.items.map((pair) => [String(pair.key), pair])));
    return indexes.get(map)?.get(name);
  };
  return (path, focus = {}) => {
    let key: unknown;
    let value: unknown = tree.contents;
    let found = true;
    for (const name of path) {
      const parent = yaml.isAlias(value) ? value.resolve(tree) : value;
      const pair = yaml.isMap(parent) ? entry(parent, String(name)) : undefined;
      const item = yaml.isSeq(parent) ? parent.items[Number(name)] : undefined;
      found = Boolean(pair ?? item);
      if (!found) break;
      [key, value] = pair ? [pair.key, pair.value] : [undefined, item];
    }
    const atKey = focus.key || !found || value === null || (yaml.isCollection(value) && !value.flow);
    const target = (atKey ? key : undefined) ?? value;
    const [start, end] = (yaml.isNode(target) && target.range) || [0, 0];
    return source.locate(start, end, focus.words);
  };
}
