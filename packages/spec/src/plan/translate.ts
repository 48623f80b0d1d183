import type { ASTNode } from "@marcbachmann/cel-js";
import { losesDigits } from "../json/long-numbers.ts";

/** A name and the fixed steps below it: `results["my-node"].items[0]`. */
export type PlainPath = readonly [root: string, ...steps: (string | number)[]];

export interface Translation {
  /** CEL in which each plain path is the variable `_0`, `_1`, … and every number is a double. */
  source: string;
  paths: PlainPath[];
  /** The variables in which a key is looked up for each item of something. */
  lookups?: string[];
  functions: string[];
  /** The patterns that are given to `matches` as literals. */
  patterns: string[];
  /** The literals that lose digits. Validation refuses them, and a stored plan may have one. */
  longNumbers?: string[];
  /** The expression as written. Absent for a dotted name, which needs no parser. */
  ast?: ASTNode;
}

const TYPE_NAMES = new Set("bool bytes double int list map null_type string type uint".split(" "));
const TESTS_ITEMS = new Set(["all", "exists", "exists_one", "filter"]);
const BINDS_A_NAME = new Set([...TESTS_ITEMS, "map", "bind"]);
const RETURNS_INT = /^(size|u?int|indexOf|lastIndexOf|at|get[A-Z]\w*)$/;
const FIRST_INT_ARGUMENT = new Map(
  Object.entries({ substring: 0, at: 0, indexOf: 1, lastIndexOf: 1, split: 1 }),
);
const PARSES_INTEGER = new Set(["int", "uint"]);
const RENAMED = new Set(["matches", "join", "getDayOfYear"]);
const TAKES_A_ZONE = /^get(Date|DayOf(Month|Week|Year)|FullYear|Month|Hours|Minutes|Seconds)$/;
const MAKES_LARGE_VALUE = new Set(["split", "slice", "hex", "base64", "bytes"]);
const SEARCHES = new Set(["contains", "indexOf"]);
const TAKES_A_SUBSTRING = new Set([...SEARCHES, "lastIndexOf", "split", "replace"]);
const IS_FREE = new Set(["bind", "startsWith", "endsWith", "substring", "slice"]);
const ARITHMETIC = new Set(["-", "*", "/", "%"]);

const isNumber = ({ op, args }: ASTNode): boolean => op === "value" && /number|bigint/.test(typeof args);
const isSmall = (node: ASTNode): boolean =>
  node.op === "list" ? node.args.length === 0 : node.op === "value" && node.end - node.start < 100;

/** Whether it is written as a float, with `double()`, a point or an exponent, or computed from one. */
function isFloat(node: ASTNode): boolean {
  if (node.op === "value") return typeof node.args === "number";
  if (node.op === "call") return node.args[0] === "double";
  if (node.op === "-_") return isFloat(node.args);
  return (node.op === "+" || ARITHMETIC.has(node.op)) && (node.args as ASTNode[]).some(isFloat);
}

/**
 * Rewrites an expression so that cel-js gives it Graph's meaning. JSON has one kind of number, where CEL
 * has three that do not mix; and a path through something absent is null, where CEL throws.
 * A `metered` one is also charged, by `meter.ts`, for each operation whose work depends on the data.
 */
export function translate(ast: ASTNode, metered = false): Translation {
  const paths: PlainPath[] = [];
  const functions: string[] = [];
  const patterns: string[] = [];
  const lookups: string[] = [];
  const longNumbers: string[] = [];
  let operations = 0;
  let slots = 0;
  const charged = (charge: string, text: string): string => (metered ? `${charge}(${text})` : text);
  const exact = (text: string): string => (metered ? `_exact(${text}, _rounds)` : text);
  const withErrorSteps = (test: string, bound: readonly string[]): string =>
    metered && bound.length > 0 ? `(_reserve() ? _release(${test}) : false)` : test;

  function print(node: ASTNode, bound: readonly string[]): string {
    operations++;
    const sub = (child: ASTNode): string => print(child, bound);
    const path = freePath(node, bound);
    // The path would look for the rounded key.
    if (path) for (const key of indexesOf(node)) noteIfLong(key);
    if (path) return `_${paths.push(path) - 1}`;
    switch (node.op) {
      case "value":
        noteIfLong(node);
        return literal(node);
      case "id":
        if (bound.includes(node.args)) return `v_${node.args}`;
        return node.args === "int" || node.args === "uint" ? "double" : node.args;
      case ".":
      case ".?":
        return `_member(${sub(node.args[0])}, ${JSON.stringify(node.args[1])})`;
      case "[]":
      case "[?]":
        return fixedKey(node.args[1]) === undefined
          ? `dyn(${lookup(node.args[0], bound)})[dyn(${sub(node.args[1])})]`
          : `_member(${sub(node.args[0])}, ${sub(node.args[1])})`;
      case "list":
        return `[${node.args.map(sub).join(", ")}]`;
      case "map":
        return node.args.every(([key]) => isSafeKey(key))
          ? `{${node.args.map(([key, value]) => `${sub(key)}: ${sub(value)}`).join(", ")}}`
          : `_object([${node.args.map((entry) => `[${entry.map(sub).join(", ")}]`).join(", ")}])`;
      case "?:":
        return `(${flag(node.args[0], bound)} ? dyn(${sub(node.args[1])}) : dyn(${sub(node.args[2])}))`;
      case "!_":
        return `(!${flag(node.args, bound)})`;
      case "-_":
        return `(-${sub(node.args)})`;
      case "&&":
      case "||":
        return `(${withErrorSteps(flag(node.args[0], bound), bound)} ${node.op} ${flag(node.args[1], bound)})`;
      case "+": {
        // cel-js takes a list's type from its first item, and would refuse `[1] + ["a"]`.
        const sum = node.args.some(({ op }) => op === "list")
          ? `_concat(${node.args.map(sub).join(", ")})`
          : arithmetic("+", node.args, bound);
        // The parser's stack has room for two pairs of brackets at each level, so the sum's own go.
        return node.args.some(isNumber) || !metered
          ? sum
          : charged("_shallow", sum.replace(/^\((.*)\)$/s, "$1"));
      }
      case "-":
      case "*":
        return arithmetic(node.op, node.args, bound);
      case "in":
        return `(${sub(node.args[0])} in ${charged("_listSearch", lookup(node.args[1], bound))})`;
      case "call":
        return printCall(node.args[0], undefined, node.args[1], bound);
      case "rcall":
        return printCall(node.args[0], node.args[1], node.args[2], bound);
      default: {
        // A comparison reads no more than its smaller side.
        const isCheap = ARITHMETIC.has(node.op) || node.args.some(isSmall);
        const left = isCheap ? sub(node.args[0]) : charged("_deep", sub(node.args[0]));
        return `(${left} ${node.op} ${sub(node.args[1])})`;
      }
    }
  }

  /** The operator stays cel-js's own, since it also takes texts, lists and times. */
  function arithmetic(op: string, operands: readonly ASTNode[], bound: readonly string[]): string {
    const [left, right] = operands.map((operand) => print(operand, bound));
    const isText = operands.some(({ op, args }) => op === "value" && typeof args === "string");
    if (!metered || isText || operands.some(isFloat)) return `(${left} ${op} ${right})`;
    const slot = `${slots++}.0`;
    return `(_left(${left}, ${slot}) ${op} _right(${right}, ${slot}, "${op}", _rounds))`;
  }

  function noteIfLong({ op, args, input, start, end }: ASTNode): void {
    if (op !== "value" || typeof args === "string" || args === null) return;
    const written = typeof args === "number" ? input.slice(start, end) : String(args.valueOf());
    if (losesDigits(written)) longNumbers.push(written);
  }

  /** The object or list in which a key is looked up. Within a macro, that happens once for each item. */
  function lookup(node: ASTNode, bound: readonly string[]): string {
    const text = print(node, bound);
    if (bound.length === 0) return text;
    if (!freePath(node, bound)) return charged("_keys", text);
    lookups.push(text);
    return text;
  }

  /** Where true or false is needed, a path that is null counts as false, as it does for a whole condition. */
  function flag(node: ASTNode, bound: readonly string[]): string {
    return plainPath(node) ? `_flag(${print(node, bound)})` : print(node, bound);
  }

  function printCall(
    name: string,
    receiver: ASTNode | undefined,
    args: ASTNode[],
    bound: readonly string[],
  ): string {
    const [first] = args;
    const last = args.at(-1);
    if (name === "has" && !receiver && first) return `(${print(first, bound)} != null)`;
    if (name === "matches" && last?.op === "value" && typeof last.args === "string") patterns.push(last.args);
    functions.push(name);

    const inner = receiver && BINDS_A_NAME.has(name) && first?.op === "id" ? [...bound, first.args] : bound;
    const isMacro = receiver && BINDS_A_NAME.has(name);
    let target = receiver && (name === "bind" ? "cel" : print(receiver, bound));
    const before = operations;
    const printed = args.map((argument, position) => {
      if (position === 1 && TESTS_ITEMS.has(name)) {
        const test = flag(argument, inner);
        // These two go on past an error, so a passed limit must end them with a value.
        const ends = metered && (name === "all" || name === "exists");
        return ends ? `(_overLimit() ? ${name === "exists"} : ${withErrorSteps(test, inner)})` : test;
      }
      // The value that `cel.bind` binds cannot see its own name.
      const text = print(argument, name === "bind" && position === 1 ? bound : inner);
      if (position >= (FIRST_INT_ARGUMENT.get(name) ?? Infinity)) return `int(${text})`;
      if (isMacro || name === "slice" || isSmall(argument)) return text;
      return charged(name === "duration" ? "_duration" : "_text", text);
    });
    if (metered && target && !IS_FREE.has(name)) {
      if (isMacro) target = `_perItem(${target}, ${operations - before}.0)`;
      else target = charged(SEARCHES.has(name) ? "_textSearch" : "_text", target);
    }
    if (PARSES_INTEGER.has(name) && printed[0]) printed[0] = exact(printed[0]);
    if (name === "json" && target) target = exact(target);
    if (name === "timestamp" && printed[0]) printed[0] = `_withOffset(${printed[0]})`;
    if (TAKES_A_ZONE.test(name) && target && printed.length === 1)
      target = `_inZone(${target}, ${printed.pop()})`;
    const chargesSubstring = metered && target && first && TAKES_A_SUBSTRING.has(name) && !isSmall(first);
    if (chargesSubstring) printed[0] = `_substring(_t, ${printed[0]})`;
    const bare = `${RENAMED.has(name) ? "_" : ""}${name}(${printed.join(", ")})`;
    const call = chargesSubstring
      ? `cel.bind(_t, ${target}, _t.${bare})`
      : target
        ? `${target}.${bare}`
        : bare;
    return RETURNS_INT.test(name)
      ? `double(${call})`
      : MAKES_LARGE_VALUE.has(name)
        ? charged("_shallow", call)
        : call;
  }

  return { source: print(ast, []), paths, lookups, functions, patterns, longNumbers, ast };
}

function literal(node: ASTNode & { op: "value" }): string {
  const value = node.args;
  if (value instanceof Uint8Array) return node.input.slice(node.start, node.end);
  if (value === null || typeof value === "string" || typeof value === "boolean") return JSON.stringify(value);
  const digits = String(Number(value.valueOf()));
  return /[.e]/.test(digits) ? `(${digits})` : `(${digits}.0)`;
}

/** cel-js silently leaves these keys out of a map literal. */
function isSafeKey(key: ASTNode): boolean {
  return key.op === "value" && !["__proto__", "constructor", "prototype"].includes(String(key.args));
}

/** The plain path that this node is, unless it starts at a macro's variable or names a type. */
export function freePath(node: ASTNode, bound: readonly string[]): PlainPath | undefined {
  const path = plainPath(node);
  return path && !bound.includes(path[0]) && !(path.length === 1 && TYPE_NAMES.has(path[0]))
    ? path
    : undefined;
}

function plainPath(node: ASTNode): PlainPath | undefined {
  if (node.op === "id") return [node.args];
  if (node.op !== "." && node.op !== "[]") return undefined;
  const key = node.op === "." ? node.args[1] : fixedKey(node.args[1]);
  const parent = key === undefined ? undefined : plainPath(node.args[0]);
  return parent && key !== undefined ? [...parent, key] : undefined;
}

function indexesOf(path: ASTNode): ASTNode[] {
  if (path.op === "[]") return [...indexesOf(path.args[0]), path.args[1]];
  return path.op === "." ? indexesOf(path.args[0]) : [];
}

export function fixedKey(node: ASTNode): string | number | undefined {
  if (node.op !== "value") return undefined;
  if (typeof node.args === "bigint") return Number(node.args);
  return typeof node.args === "string" ? node.args : undefined;
}
