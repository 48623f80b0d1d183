// The structure of a JavaScript pattern. What one character or anchor matches is left to JavaScript.

export type PatternPart =
  | { kind: "character" | "place"; test: RegExp }
  | { kind: "sequence" | "either"; parts: PatternPart[] }
  | { kind: "group"; body: PatternPart; group: number }
  | { kind: "look"; body: PatternPart; isBehind: boolean; isNegated: boolean }
  | { kind: "reference"; name: string }
  | {
      kind: "repeat";
      body: PatternPart;
      least: number;
      most: number;
      isLazy: boolean;
      /** The groups within it, which each round starts without. */
      groups: [first: number, last: number];
    };

export interface Pattern {
  source: string;
  root: PatternPart;
  /** Each group's number, by its name and by that number as text. */
  names: Map<string, number>;
}

const ESCAPE =
  /\\(?:u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|[pPu]\{[\w=]+\}|u[\da-fA-F]{4}|x[\da-fA-F]{2}|c[a-zA-Z]|k<[^>]+>|\d+|.)/su;
const OPENING = /\((?:\?(?:<?[=!]|<[^>]+>|.))?/su;
const CLASS = /\[(?:\\.|[^\]\\])*\]/su;
const COUNT = /(?:([*+?])|\{(\d+)(,?)(\d*)\})(\??)/su;
const TOKEN = new RegExp(`${ESCAPE.source}|${OPENING.source}|${CLASS.source}|${COUNT.source}|.`, "gsu");
/** Python's, Java's and Go's. Without the `u` flag, JavaScript would read them as letters. */
const ANCHORS = new Map(Object.entries({ "\\A": "^", "\\Z": "$", "\\z": "$" }));

/** Undefined if JavaScript cannot read it. Needless escapes such as `\_` pass, since servers in other languages write them. */
export function readPattern(source: string): Pattern | undefined {
  try {
    if (!compiles(source, "u") && !compiles(source, "")) return undefined;
    const reader = new Reader(source);
    return { source, root: reader.either(), names: reader.names };
  } catch {
    return undefined;
  }
}

export function compiles(source: string, flags: string): boolean {
  try {
    return Boolean(new RegExp(source, flags));
  } catch {
    return false;
  }
}

/** Throws for an escaped letter that JavaScript does not know, whose meaning would be a guess. */
function sticky(token: string): RegExp {
  if (compiles(token, "u")) return new RegExp(token, "uy");
  const unknown = token.match(new RegExp(ESCAPE, "gsu"))?.filter((each) => /^\\[a-z\d]/i.test(each));
  if (unknown?.some((each) => /^\\[pP]|\{/.test(each) || !compiles(each, "u"))) throw new SyntaxError(token);
  return new RegExp(token, "y");
}

class Reader {
  readonly names = new Map<string, number>();
  /** The last one first. */
  readonly #tokens: RegExpExecArray[];
  #groups = 0;

  constructor(source: string) {
    this.#tokens = [...source.matchAll(TOKEN)].reverse();
  }

  /** Up to and with the closing bracket, or the end. */
  either(): PatternPart {
    const options: PatternPart[][] = [[]];
    for (let token = this.#take(); token !== undefined && token !== ")"; token = this.#take()) {
      if (token === "|") options.push([]);
      else options.at(-1)?.push(this.#repeated(token));
    }
    return { kind: "either", parts: options.map((parts) => ({ kind: "sequence", parts })) };
  }

  #take(): string | undefined {
    return this.#tokens.pop()?.[0];
  }

  #repeated(token: string): PatternPart {
    const first = this.#groups + 1;
    const body = this.#single(ANCHORS.get(token) ?? token);
    const [, sign, from, comma, to, lazy] = this.#tokens.at(-1) ?? [];
    if (lazy === undefined) return body;
    this.#take();
    const least = sign ? Number(sign === "+") : Number(from);
    const most = sign === "?" ? 1 : sign || comma ? Number(to || Infinity) : least;
    return { kind: "repeat", body, least, most, isLazy: lazy === "?", groups: [first, this.#groups] };
  }

  #single(token: string): PatternPart {
    const [, number, name = number] = /^\\(?:([1-9]\d*)|k<(.+)>)$/.exec(token) ?? [];
    if (name !== undefined) return { kind: "reference", name };
    if (!token.startsWith("("))
      return { kind: /^([$^]|\\[bB])$/.test(token) ? "place" : "character", test: sticky(token) };
    if (token === "(?:") return this.either();
    if (/^\(\?<?[=!]$/.test(token)) {
      const [isBehind, isNegated] = [token.includes("<"), token.endsWith("!")];
      return { kind: "look", body: this.either(), isBehind, isNegated };
    }
    // Only newer versions of Node read flags in a group, and a result must not depend on the version.
    if (token !== "(" && !token.startsWith("(?<")) throw new SyntaxError(token);
    const group = ++this.#groups;
    this.names.set(String(group), group).set(token.slice(3, -1), group);
    return { kind: "group", body: this.either(), group };
  }
}
