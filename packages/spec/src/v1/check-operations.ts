import type { ASTNode } from "@marcbachmann/cel-js";
import { didYouMean } from "../errors/suggest.ts";
import { toText } from "../json/values.ts";
import { fixedKey } from "../plan/translate.ts";
import { ADDABLE, type Call, callOf, LIST_MACROS, type PartTypes } from "../typing/infer.ts";
import { overloads, takes } from "../typing/signatures.ts";
import {
  ANY,
  alternatives,
  canBe,
  describeKinds,
  describeType,
  fieldsOf,
  itemsOf,
  KINDS,
  type Kind,
  kindOf,
  kindsOf,
  memberOf,
  type Type,
  valuesOf,
} from "../typing/type.ts";

/** A part of an expression, as written. */
export interface Operand {
  text: string;
  type: Type;
}

export interface Problem {
  code: "type-mismatch" | "unknown-name";
  message: string;
  /** What to point at, each within the one before. */
  words: string[];
  /** The parts whose declarations are involved. */
  operands: Operand[];
}

const ORDERED: readonly Kind[] = ["string", "number", "boolean"];

const is = ({ text, type }: Operand): string => `${text} is ${describeType(type)}`;
const only = ({ type }: Operand, kind: Kind): boolean => kindsOf(type).join() === kind;
const mismatch = (message: string, words: string[], ...operands: Operand[]): Problem => ({
  code: "type-mismatch",
  message,
  words,
  operands,
});

/** cel-js leaves the brackets around a first or last operand out of a node's range. */
export function sourceOf({ input, start, end }: ASTNode): string {
  const text = input.slice(start, end);
  let [open, unopened] = [0, 0];
  for (const [token] of text.matchAll(/"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[()]/g)) {
    if (token === "(") open++;
    else if (token === ")" && open > 0) open--;
    else if (token === ")") unopened++;
  }
  return `${"(".repeat(unopened)}${text}${")".repeat(open)}`;
}

/** The parts of an expression that must fail or can never hold. */
export function operationProblems(parts: PartTypes): Problem[] {
  const operand = (node: ASTNode): Operand => ({
    get text() {
      return sourceOf(node).replace(/\s*\n\s*/g, " ");
    },
    type: parts.get(node) ?? ANY,
  });

  function problemsOf(node: ASTNode): (Problem | undefined)[] {
    switch (node.op) {
      case "value":
      case "id":
      case "list":
      case "map":
        return [];
      case ".":
      case ".?":
        return [fieldProblem(operand(node.args[0]), node.args[1])];
      case "[]":
      case "[?]": {
        const [holder, key] = [operand(node.args[0]), fixedKey(node.args[1])];
        return [key === undefined ? indexProblem(holder, operand(node.args[1])) : fieldProblem(holder, key)];
      }
      case "!_":
        return [conditionProblem(operand(node.args))];
      case "?:":
        return [conditionProblem(operand(node.args[0]))];
      case "&&":
      case "||":
        return node.args.map(operand).map(conditionProblem);
      case "-_":
        return [numberProblem("-", operand(node.args))];
      case "call":
      case "rcall": {
        const call = callOf(node) as Call;
        return callProblems(call, call.operands.map(operand));
      }
      case "in": {
        const [sought, holder] = node.args;
        if (holder.op !== "list") return [membershipProblem(operand(node), operand(sought), operand(holder))];
        return holder.args.map((item) => equalityProblem(operand(item), operand(sought), operand(item)));
      }
      default:
        return [binaryProblem(node.op, operand(node), operand(node.args[0]), operand(node.args[1]))];
    }
  }

  return [...parts.keys()].flatMap(problemsOf).filter((problem) => problem !== undefined);
}

export function fieldProblem(holder: Operand, key: string | number, advice = ""): Problem | undefined {
  if (memberOf(holder.type, key)) return undefined;
  const { text, type } = holder;
  const name = String(key);
  let hint = ` It is ${describeType(type)}.${advice}`;
  if (canBe(type, "object")) hint = didYouMean(name, fieldsOf(type));
  else if (name === "length" || name === "size") hint = ` Write size(${text}).`;
  else if (canBe(type, "array") && fieldsOf(itemsOf(type)).includes(name))
    hint = ` It is a list: write ${text}[0].${name} or ${text}.map(x, x.${name}).`;
  const message = `${text} has no field "${name}".${hint}`;
  return { code: "unknown-name", message, words: [`${text}.${name}`, `.${name}`, name], operands: [holder] };
}

export function conditionProblem(condition: Operand): Problem | undefined {
  if (canBe(condition.type, "boolean")) return undefined;
  const { text, type } = condition;
  const [value] = valuesOf(type) ?? [];
  let test = `size(${text}) > 0`;
  if (only(condition, "number")) test = `${text} > 0`;
  else if (only(condition, "string")) test = value ? `${text} == ${JSON.stringify(value)}` : `${text} != ""`;
  const fix =
    type.const === undefined
      ? `Write a test, such as ${test} or ${text} != null.`
      : "For a value to fall back on, write x != null ? x : y.";
  return mismatch(`${is(condition)}, where true or false is needed. ${fix}`, [text], condition);
}

function indexProblem(holder: Operand, key: Operand): Problem | undefined {
  if (canBe(holder.type, "object")) return undefined;
  if (canBe(holder.type, "array")) return numberProblem("A list's index", key);
  return mismatch(`${is(holder)}, and only a list or an object has items.`, [holder.text], holder);
}

/** How to make a value of this kind from the operand, as a sentence. */
function conversion(operand: Operand, kind: Kind): string {
  const { text, type } = operand;
  if (kind === "number" && only(operand, "string")) {
    const isQuoted =
      typeof type.const === "string" && /^["']/.test(text) && /^-?\d+(\.\d+)?$/.test(type.const);
    if (isQuoted) return ` Write ${type.const} without quotes.`;
    return type.const === undefined ? ` Declare it as a number, or write double(${text}).` : "";
  }
  if (kind === "number" && only(operand, "array")) return ` For its length, write size(${text}).`;
  if (kind === "boolean" && /^["'](true|false)["']$/.test(text))
    return ` Write ${type.const} without quotes.`;
  if (kind === "string" && (only(operand, "number") || only(operand, "boolean")))
    return ` Write string(${text}).`;
  if (kind === "string" && only(operand, "array")) return ` Write ${text}.join(", ").`;
  const field = fieldsOf(type).find((name) => kindsOf(memberOf(type, name) ?? ANY).join() === kind);
  return field === undefined ? "" : ` Did you mean "${text}.${field}"?`;
}

/** Advice on how to give two operands the same kind. It prefers changing a literal, if that is enough. */
function conversionAdvice(left: Operand, right: Operand, preferred: Kind): string {
  const ways = [
    [right, left],
    [left, right],
  ] as const;
  const advice = (kinds: readonly Kind[]): string[] =>
    ways.flatMap(([changed, kept]) =>
      kinds.filter((kind) => only(kept, kind)).map((kind) => conversion(changed, kind)),
    );
  const all = [...advice([preferred]), ...advice(KINDS)].filter((sentence) => sentence !== "");
  return all.find((sentence) => sentence.endsWith("without quotes.")) ?? all[0] ?? "";
}

function numberProblem(subject: string, operand: Operand): Problem | undefined {
  if (canBe(operand.type, "number")) return undefined;
  const needs = subject.length === 1 ? `"${subject}"` : subject;
  return mismatch(
    `${needs} needs a number, but ${is(operand)}.${conversion(operand, "number")}`,
    [operand.text],
    operand,
  );
}

function binaryProblem(operator: string, whole: Operand, left: Operand, right: Operand): Problem | undefined {
  if (operator === "==" || operator === "!=") return equalityProblem(whole, left, right);
  const adds = operator === "+";
  if (!adds && !/[<>]/.test(operator)) return numberProblem(operator, left) ?? numberProblem(operator, right);
  if ((adds ? ADDABLE : ORDERED).some((kind) => canBe(left.type, kind) && canBe(right.type, kind)))
    return undefined;

  const [list, other] = only(left, "array") ? [left, right] : [right, left];
  const fix =
    adds && only(list, "array") && kindsOf(other.type).some((kind) => canBe(itemsOf(list.type), kind))
      ? ` To add an item, write [${other.text}].`
      : conversionAdvice(left, right, adds && typeof right.type.const !== "number" ? "string" : "number");
  const message = `${is(left)} and ${is(right)}, so they cannot be ${adds ? "added" : "compared"}.${fix}`;
  return mismatch(message, [whole.text], left, right);
}

function equalityProblem(whole: Operand, left: Operand, right: Operand): Problem | undefined {
  if (!kindsOf(left.type).some((kind) => canBe(right.type, kind))) {
    const message = `${is(left)} and ${is(right)}, so they are never equal.${conversionAdvice(left, right, "number")}`;
    return mismatch(message, [whole.text], left, right);
  }
  // Two literals that differ are no mistake: an author may switch a branch off with a constant.
  const isDeclared = ({ type }: Operand): boolean => alternatives(type).some((one) => one.enum);
  const [declared, other] = isDeclared(left) ? [left, right] : [right, left];
  const [allowed, values] = [valuesOf(declared.type), valuesOf(other.type)];
  if (!isDeclared(declared) || !allowed || !values || values.some((value) => allowed.includes(value)))
    return undefined;
  const [value, another] = values;
  const names = allowed.map(toText);
  const message =
    another === undefined
      ? `${declared.text} is never ${JSON.stringify(value)}.${didYouMean(toText(value), names)}`
      : `${declared.text} is ${names.join("|")} and ${other.text} is ${values.join("|")}, so they are never equal.`;
  return mismatch(message, [whole.text, other.text], declared, other);
}

function membershipProblem(whole: Operand, sought: Operand, holder: Operand): Problem | undefined {
  if (canBe(holder.type, "object")) return undefined;
  if (canBe(holder.type, "array"))
    return equalityProblem(whole, sought, { text: `an item of ${holder.text}`, type: itemsOf(holder.type) });
  const fix = only(holder, "string") ? ` Write ${holder.text}.contains(${sought.text}).` : "";
  return mismatch(`"in" needs a list or an object, but ${is(holder)}.${fix}`, [whole.text], holder);
}

function callProblems({ name, isMethod }: Call, operands: Operand[]): (Problem | undefined)[] {
  const [first, second, third] = operands;
  if (isMethod && LIST_MACROS.has(name) && first && third) {
    const tests = name !== "map" || operands.length > 3;
    if (canBe(first.type, "array") || canBe(first.type, "object"))
      return tests ? [conditionProblem(third)] : [];
    const fix = only(first, "string") ? ` For its lines, write ${first.text}.split("\\n").` : "";
    return [mismatch(`${name}() needs a list, but ${is(first)}.${fix}`, [first.text], first)];
  }
  let fitting = name === "bind" ? [] : overloads(name, isMethod, operands.length);
  for (const [at, given] of fitting.length > 0 ? operands.entries() : []) {
    const wanted = fitting.map(({ parameters }) => parameters[at] as Type);
    fitting = fitting.filter((_, position) => takes(wanted[position] as Type, given.type));
    if (fitting.length > 0) continue;
    const kinds = KINDS.filter((kind) => wanted.some((type) => kindOf(type) === kind));
    let fix = kinds.map((kind) => conversion(given, kind)).find((sentence) => sentence !== "") ?? "";
    if (name === "contains" && at === 0 && only(given, "array"))
      fix = ` Write ${second?.text} in ${given.text}.`;
    const needs = kinds.length > 0 ? `needs ${describeKinds(kinds)}` : "needs a time, a duration or bytes";
    return [mismatch(`${name}() ${needs} here, but ${is(given)}.${fix}`, [given.text], given)];
  }
  return [];
}
