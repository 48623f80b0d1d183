import * as yaml from "yaml";
import type { Json } from "../json/values.ts";
import type { DocumentPath } from "../locator.ts";
import { plainText } from "../text.ts";
import { MAX_ALIASES, YAML_OPTIONS } from "../yaml-limits.ts";

export type Collection = yaml.YAMLMap.Parsed | yaml.YAMLSeq.Parsed;

/** A pair of a map or an item of a list, with its offsets. */
export interface Entry {
  name: string | number;
  key?: yaml.ParsedNode;
  node: yaml.ParsedNode | null;
  start: number;
  /** After its `:` or `-`. */
  lead: number;
  end: number;
}

/** A parsed file that knows where its entries stand. It follows no aliases. */
export class Tree {
  readonly source: string;
  readonly text: string;
  readonly document: yaml.Document.Parsed;
  #value: Json | undefined;

  constructor(source: string) {
    this.source = source;
    this.text = plainText(source);
    this.document = yaml.parseDocument(this.text, { ...YAML_OPTIONS, keepSourceTokens: true });
  }

  get value(): Json {
    this.#value ??= this.document.toJS({ maxAliasCount: MAX_ALIASES }) as Json;
    return this.#value;
  }

  get isJson(): boolean {
    return /^\s*[{[]\s*["}\]{[]/.test(this.text);
  }

  /** One level of indentation, as the file has it. */
  get unit(): string {
    return /^\S.*[:{[]\n+([ \t]+)[^\s#-]|^[{[]\n([ \t]+)/m.exec(this.text)?.slice(1).join("") ?? "  ";
  }

  /** Undefined if the path is not written out: it is absent, or comes through an alias. */
  nodeAt(path: DocumentPath): yaml.ParsedNode | null | undefined {
    return path.length === 0 ? this.document.contents : this.entryAt(path)?.node;
  }

  entryAt(path: DocumentPath): Entry | undefined {
    const parent = this.nodeAt(path.slice(0, -1));
    if (!yaml.isCollection(parent)) return undefined;
    return this.entries(parent).findLast(({ name }) => String(name) === String(path.at(-1)));
  }

  /** Where the value at a path is written, which for an alias or a merged key is at the anchor. */
  origin(path: DocumentPath): DocumentPath {
    const follow = (here: DocumentPath): DocumentPath => {
      const node = this.nodeAt(here);
      const target = yaml.isAlias(node) && node.resolve(this.document);
      return (target && this.find((each) => each === target)) || here;
    };
    const step = (here: DocumentPath, name: string | number): DocumentPath | undefined => {
      if (this.entryAt([...here, name])) return follow([...here, name]);
      const merge = this.nodeAt([...here, "<<"]);
      const bases = yaml.isSeq(merge) ? merge.items.map((_, at) => ["<<", at]) : merge ? [["<<"]] : [];
      return bases.map((base) => step(follow([...here, ...base]), name)).find(Boolean);
    };
    let here: DocumentPath = [];
    for (const name of path) here = step(here, name) ?? [...here, name];
    return here;
  }

  /** The path of the first value that passes the test. */
  find(test: (node: yaml.ParsedNode) => boolean, node = this.document.contents): DocumentPath | undefined {
    if (node && test(node)) return [];
    for (const entry of yaml.isCollection(node) ? this.entries(node) : []) {
      const rest = this.find(test, entry.node);
      if (rest) return [entry.name, ...rest];
    }
    return undefined;
  }

  entries(collection: Collection): Entry[] {
    if (yaml.isMap(collection))
      return collection.items.map(({ key, value: node, srcToken }) => {
        const colon = srcToken?.sep?.find(({ type }) => type === "map-value-ind");
        const lead = colon ? colon.offset + 1 : key.range[1];
        const start = firstMark(srcToken?.start) ?? key.range[0];
        return { name: nameOf(key), key, node, start, lead, end: Math.max(lead, this.endOf(node)) };
      });
    const tokens = (collection.srcToken as { items: yaml.CST.CollectionItem[] }).items;
    return collection.items.map((node, name) => {
      const start = firstMark(tokens[name]?.start) ?? node.range[0];
      const lead = collection.flow ? start : start + 1;
      return { name, node, start, lead, end: Math.max(lead, this.endOf(node)) };
    });
  }

  /** After its last character, without the comments and line ends that follow. */
  endOf(node: yaml.ParsedNode | null): number {
    if (!node) return 0;
    if (yaml.isCollection(node) && !node.flow) return this.entries(node).at(-1)?.end ?? node.range[1];
    const [start, end] = node.range;
    if (start === end) return this.text.slice(0, end).trimEnd().length;
    const written = this.text.slice(start, end);
    return start + written.replace(/^[|>]\d?\+/.test(written) ? /\n$/ : /(\n *)+$/, "").length;
  }

  lineStart(offset: number): number {
    return offset === 0 ? 0 : this.text.lastIndexOf("\n", offset - 1) + 1;
  }

  lineEnd(offset: number): number {
    const end = this.text.indexOf("\n", offset);
    return end < 0 ? this.text.length : end;
  }

  /** What stands before the offset on its line. */
  before(offset: number): string {
    return this.text.slice(this.lineStart(offset), offset);
  }

  startsLine(offset: number): boolean {
    return this.before(offset).trim() === "";
  }

  /** White space that reaches the offset's column. */
  indentAt(offset: number): string {
    return this.before(offset).replace(/\S/g, " ");
  }
}

function firstMark(tokens: readonly yaml.CST.SourceToken[] = []): number | undefined {
  return tokens.find(({ type }) => ["seq-item-ind", "explicit-key-ind", "anchor", "tag"].includes(type))
    ?.offset;
}

const nameOf = (key: yaml.ParsedNode): string => (yaml.isScalar(key) ? (key.source ?? "") : String(key));

/** The value with its aliases and merge keys left as they are, so that a change shows in one place only. */
export function writtenValue(node: yaml.ParsedNode | null): Json {
  if (yaml.isAlias(node)) return `\0*${node.source}`;
  if (yaml.isSeq(node)) return node.items.map(writtenValue);
  if (yaml.isMap(node))
    return Object.fromEntries(node.items.map(({ key, value }) => [nameOf(key), writtenValue(value)]));
  return (node?.value ?? null) as Json;
}
