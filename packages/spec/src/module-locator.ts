import type { Locator } from "./locator.ts";
import type { SourceText } from "./source.ts";

type Range = readonly [start: number, end: number];

interface Token {
  text: string;
  start: number;
  /** For an opening bracket: what stands between it and its partner, and where that partner ends. */
  inner?: Token[];
  end: number;
}

/** A member of an object, or an item of a list. */
interface Entry {
  key?: Token;
  value: Token[];
}

const TOKEN =
  /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)|"(?:\\[\s\S]|[^"\\\n])*"?|'(?:\\[\s\S]|[^'\\\n])*'?|[\p{ID_Continue}$]+|=>|\S/gu;
const PATTERN = /\/(?:\\.|\[(?:\\.|[^\]\\\n])*\]?|[^/\\[\n])*\/?/y;
const TEMPLATE_PART = /(?:\\[\s\S]|\$(?!\{)|[^`\\$])*(?:`|\$\{)?/y;
/** After these, a slash begins a regular expression. */
const BEFORE_PATTERN = /^([=:;,!&|?]|=>|return|)$/;

function endOf(pattern: RegExp, text: string, from: number): number {
  pattern.lastIndex = from;
  return pattern.test(text) ? pattern.lastIndex : from;
}

/** Knows only brackets, comments and literals, which is enough to find the keys of an object. */
function tokensOf(text: string): Token[] {
  const top: Token[] = [];
  const open: Token[] = [];
  for (let at = 0; ; ) {
    TOKEN.lastIndex = at;
    const match = TOKEN.exec(text);
    if (!match) return top;
    const token: Token = { text: match[0], start: match.index, end: TOKEN.lastIndex };
    const list = open.at(-1)?.inner ?? top;
    at = token.end;
    if (/^\/[/*]/.test(token.text)) continue;
    const closed = /^[)\]}]$/.test(token.text) ? open.pop() : undefined;
    const current = closed ?? token;
    if (!closed) list.push(token);
    if (current.text === "`") {
      at = endOf(TEMPLATE_PART, text, at);
      if (text.endsWith("${", at)) open.push(Object.assign(current, { inner: [] }));
    } else if (/^[([{]$/.test(token.text)) open.push(Object.assign(token, { inner: [] }));
    else if (token.text === "/" && BEFORE_PATTERN.test(list.at(-2)?.text ?? ""))
      at = endOf(PATTERN, text, token.start);
    current.end = at;
  }
}

function entriesOf({ text, inner = [] }: Token): Map<string, Entry> {
  const parts: Token[][] = [[]];
  for (const token of inner) {
    if (token.text === ",") parts.push([]);
    else parts.at(-1)?.push(token);
  }
  // After a spread, an item's place in the list is not known.
  const spread = parts.findIndex(([first]) => first?.text === ".");
  if (text === "[")
    return new Map(
      parts.slice(0, spread < 0 ? undefined : spread).map((value, at) => [String(at), { value }]),
    );
  return new Map(
    parts.flatMap((part): [string, Entry][] => {
      const [key, next] = part[0]?.text === "async" && part[1]?.text !== ":" ? part.slice(1) : part;
      const value = next?.text === ":" ? part.slice(2) : part;
      return key ? [[key.text.replace(/^["']|["']$/g, ""), { key, value }]] : [];
    }),
  );
}

/**
 * Finds the values of a graph in the TypeScript that defines it. It follows literals and the file's own top-level
 * constants. For a value that is computed, it gives the nearest key above.
 */
export function createModuleLocator(source: SourceText): Locator {
  const top = tokensOf(source.text);
  const constants = new Map<string, number>();
  for (const [at, { text }] of top.entries())
    if (text === "const") constants.set(top[at + 1]?.text ?? "", at);
  const indexes = new Map<Token, Map<string, Entry>>();

  /** The object or list that these tokens begin with, name, or pass to a function. */
  function literalOf([first, second]: readonly Token[]): Token | undefined {
    const isLiteral = (token?: Token): boolean => token?.text === "{" || token?.text === "[";
    if (isLiteral(first)) return first;
    if (second?.text === "(") return isLiteral(second.inner?.[0]) ? second.inner?.[0] : undefined;
    const declared = second?.text === "." ? undefined : constants.get(first?.text ?? "");
    if (declared === undefined) return undefined;
    const value = top.findIndex(({ text }, at) => at > declared && text === "=") + 1;
    return [top[value], top[value + 1]?.inner?.[0]].find(isLiteral);
  }

  const exported = top.findIndex(({ text }, at) => text === "default" && top[at - 1]?.text === "export");
  const root: Entry = exported < 0 ? { value: [] } : { key: top[exported], value: top.slice(exported + 1) };
  const rangeOf = (tokens: readonly Token[]): Range => [tokens[0]?.start ?? 0, tokens.at(-1)?.end ?? 0];

  return {
    spelling: () => undefined,
    locate(path, focus = {}) {
      let entry = root;
      let isFound = path.length > 0;
      for (const step of path) {
        const literal = literalOf(entry.value);
        if (literal && !indexes.has(literal)) indexes.set(literal, entriesOf(literal));
        const next = literal && indexes.get(literal)?.get(String(step));
        isFound = next !== undefined;
        if (!next) break;
        entry = next;
      }
      const atKey = focus.key || !isFound || (entry.value[0]?.text === "{" && !focus.words);
      return source.locate(...rangeOf(atKey && entry.key ? [entry.key] : entry.value), focus.words);
    },
  };
}
