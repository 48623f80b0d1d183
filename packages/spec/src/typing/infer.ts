import type { ASTNode } from "@marcbachmann/cel-js";
import { setOwn } from "../json/values.ts";
import { fixedKey, freePath, type PlainPath } from "../plan/translate.ts";
import { overloads, takes } from "./signatures.ts";
import {
  ANY,
  alternatives,
  BOOLEAN,
  canBe,
  itemsOf,
  type Kind,
  kindOf,
  kindsOf,
  listOf,
  literal,
  memberOf,
  NUMBER,
  objectOf,
  TEXT,
  type Type,
  tupleOf,
  union,
} from "./type.ts";

/** The type of each part of an expression, inner parts first. A plain path is one part. */
export type PartTypes = ReadonlyMap<ASTNode, Type>;

export interface Call {
  name: string;
  isMethod: boolean;
  /** A method's receiver comes first. */
  operands: ASTNode[];
}

type Bound = ReadonlyMap<string, Type>;

export const LIST_MACROS: ReadonlySet<string> = new Set(["all", "exists", "exists_one", "filter", "map"]);
export const ADDABLE: readonly Kind[] = ["string", "number", "array"];

export function callOf(node: ASTNode): Call | undefined {
  if (node.op === "call") return { name: node.args[0], isMethod: false, operands: node.args[1] };
  if (node.op !== "rcall") return undefined;
  return { name: node.args[0], isMethod: true, operands: [node.args[1], ...node.args[2]] };
}

/** Never fails. A part that cannot work is given the type of any value, so that it causes no further errors. */
export function inferExpression(ast: ASTNode, typeOfPath: (path: PlainPath) => Type): PartTypes {
  const typed = new Map<ASTNode, Type>();

  function visit(node: ASTNode, bound: Bound): Type {
    const path = freePath(node, [...bound.keys()]);
    const type = path ? typeOfPath(path) : infer(node, bound);
    typed.set(node, type);
    return type;
  }

  function infer(node: ASTNode, bound: Bound): Type {
    const sub = (child: ASTNode): Type => visit(child, bound);
    switch (node.op) {
      case "value":
        return literalType(node.args);
      case "id":
        return bound.get(node.args) ?? ANY;
      case ".":
      case ".?":
        return memberOf(sub(node.args[0]), node.args[1]) ?? ANY;
      case "[]":
      case "[?]": {
        const [holder] = node.args.map(sub) as [Type, Type];
        const key = fixedKey(node.args[1]);
        if (key !== undefined) return memberOf(holder, key) ?? ANY;
        return canBe(holder, "object") ? ANY : itemsOf(holder);
      }
      case "list":
        return tupleOf(node.args.map(sub));
      case "map": {
        const fields: Record<string, Type> = {};
        for (const [key, value] of node.args) {
          sub(key);
          setOwn(fields, String(fixedKey(key)), sub(value));
        }
        return node.args.every(([key]) => fixedKey(key) !== undefined)
          ? objectOf(fields)
          : { type: "object" };
      }
      case "?:":
        return union(node.args.map(sub).slice(1));
      case "!_":
        sub(node.args);
        return BOOLEAN;
      case "-_":
        return negated(sub(node.args));
      case "call":
      case "rcall":
        return inferCall(callOf(node) as Call, bound);
      default:
        return binaryType(node.op, sub(node.args[0]), sub(node.args[1]));
    }
  }

  function inferCall(call: Call, bound: Bound): Type {
    const [receiver, variable, ...rest] = call.operands;
    const binds = call.isMethod && (call.name === "bind" || LIST_MACROS.has(call.name));
    if (!binds || variable?.op !== "id" || !receiver || !rest[0]) {
      const operands = call.operands.map((operand) => visit(operand, bound));
      return callType(call, operands);
    }
    const within = (type: Type): Bound => new Map(bound).set(variable.args, type);
    if (call.name === "bind") {
      const inner = within(visit(rest[0], bound));
      return rest[1] ? visit(rest[1], inner) : ANY;
    }
    const element = elementOf(visit(receiver, bound));
    const body = rest.map((part) => visit(part, within(element))).at(-1) as Type;
    if (call.name === "map") return listOf(body);
    return call.name === "filter" ? listOf(element) : BOOLEAN;
  }

  visit(ast, new Map());
  return typed;
}

function literalType(value: unknown): Type {
  if (value instanceof Uint8Array) return ANY;
  if (value === null || typeof value === "string" || typeof value === "boolean") return literal(value);
  return literal(Number((value as bigint).valueOf()));
}

function negated(type: Type): Type {
  return typeof type.const === "number" ? literal(-type.const) : binaryType("-", type, type);
}

/** What a macro's variable holds: a list's items, or an object's keys. */
function elementOf(type: Type): Type {
  return union([...(canBe(type, "array") ? [itemsOf(type)] : []), ...(canBe(type, "object") ? [TEXT] : [])]);
}

function binaryType(operator: string, left: Type, right: Type): Type {
  if (!["+", "-", "*", "/", "%"].includes(operator)) return BOOLEAN;
  // Times and durations add and subtract too.
  if (kindsOf(left) === kindsOf(ANY) && kindsOf(right) === kindsOf(ANY)) return ANY;
  const kinds = (operator === "+" ? ADDABLE : (["number"] as const)).filter(
    (kind) => canBe(left, kind) && canBe(right, kind),
  );
  const joined = (): Type => listOf(union([itemsOf(left), itemsOf(right)]));
  return union(kinds.map((kind) => (kind === "array" ? joined() : kind === "string" ? TEXT : NUMBER)));
}

function callType({ name, isMethod }: Call, operands: Type[]): Type {
  const fitting = overloads(name, isMethod, operands.length).filter(({ parameters }) =>
    parameters.every((parameter, at) => takes(parameter, operands[at] as Type)),
  );
  const [first = ANY] = operands;
  return union(
    fitting.map(({ parameters: [subject], returns }) => {
      if (name === "slice" && subject === TEXT) return TEXT;
      if (name === "slice" || name === "distinct") return listOf(itemsOf(first));
      if (name !== "flatten" || operands.length > 1) return returns;
      return listOf(
        union(alternatives(itemsOf(first)).map((one) => (kindOf(one) === "array" ? itemsOf(one) : one))),
      );
    }),
  );
}
