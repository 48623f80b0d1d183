import type { ASTNode } from "@marcbachmann/cel-js";
import { errorInfo } from "../errors/graph-error.ts";
import { didYouMean } from "../errors/suggest.ts";
import { explainLongNumber } from "../json/long-numbers.ts";
import { getOwn } from "../json/values.ts";
import { compilePattern } from "../pattern/re2.ts";
import { parseExpression } from "../plan/expression.ts";
import { fixedKey, freePath, type PlainPath } from "../plan/translate.ts";
import { callOf, inferExpression, LIST_MACROS, type PartTypes } from "../typing/infer.ts";
import { overloads } from "../typing/signatures.ts";
import { ANY, BOOLEAN, canBe, itemsOf, kindOf, listOf, memberOf, NUMBER, type Type } from "../typing/type.ts";
import { checkWithCel, expressionsOf, type Report, reportProblem } from "../v1/check-expressions.ts";
import { conditionProblem, fieldProblem, operationProblems, sourceOf } from "../v1/check-operations.ts";
import type { Place } from "../v1/place.ts";

/** One place where an expression reads a column. A cell of a table has no type, so its use must tell. */
export interface CellUse {
  column: string;
  place: Place;
  /** What the cell must be for the expression to work. */
  type?: Type;
  /** The expression that it is compared with. */
  against?: string;
  /** The expression tests for an empty cell, as this value. */
  empty?: null | "";
}

type Need = Omit<CellUse, "column" | "place">;
type Kind = "condition" | "template";

/** Reports what cannot work, and gives each read of a column of `row`. `names` are the others that it may read. */
export function checkRowExpressions(
  source: string,
  kind: Kind,
  place: Place,
  names: Record<string, Type>,
): CellUse[] {
  return expressionsOf({ source, kind, place }).flatMap(({ expression, written }) => {
    const report: Report = (code, message, words = [], related = []) =>
      place.error(code, message, { words: [written, expression, ...words] }, related);
    try {
      return check(expression, kind, { row: ANY, ...names }, report).map((use) => ({ ...use, place }));
    } catch (error) {
      const { code, message } = errorInfo(error, "invalid-expression");
      report(code, message);
      return [];
    }
  });
}

function check(
  text: string,
  kind: Kind,
  names: Record<string, Type>,
  report: Report,
): Omit<CellUse, "place">[] {
  const translation = parseExpression(text);
  const { ast, paths } = translation;
  const types = new Map(paths.map((path) => [JSON.stringify(path), typeOfPath(path, names, report)]));
  const typeOf = (path: PlainPath | undefined): Type => types.get(JSON.stringify(path)) ?? ANY;
  for (const digits of translation.longNumbers ?? [])
    report("inexact-number", explainLongNumber(digits), [digits]);
  for (const pattern of translation.patterns) compilePattern(pattern);

  const parts: PartTypes = ast ? inferExpression(ast, typeOf) : new Map();
  const problems = operationProblems(parts);
  const type = (ast && parts.get(ast)) || typeOf(paths[0]);
  // A score may also be a number from 0 to 1.
  const untestable = kind === "condition" && !canBe(type, "number") && conditionProblem({ text, type });
  if (untestable) problems.push(untestable);
  for (const problem of problems) reportProblem(problem, report);
  if (problems.length === 0 && translation.source !== "_0") checkWithCel(translation, report);

  const reads = paths.flatMap(([root, column, step]) => {
    if (root !== "row" || column === undefined) return [];
    const isWhole = kind === "condition" && translation.source === "_0";
    const holder = typeof step === "number" ? listOf(ANY) : { type: "object" };
    return { column: String(column), type: step !== undefined ? holder : isWhole ? BOOLEAN : undefined };
  });
  const uses = [...parts.keys()]
    .flatMap((node) => needsOf(node, parts))
    .flatMap(([node, need]) => handedDown(node, need))
    .flatMap(([node, need]) => {
      const [root, column, step] = freePath(node, []) ?? [];
      return root === "row" && column !== undefined && step === undefined
        ? { column: String(column), ...need }
        : [];
    });
  return [...reads, ...uses];
}

function typeOfPath(path: PlainPath, names: Record<string, Type>, report: Report): Type {
  const [root, ...steps] = path;
  let type = getOwn(names, root);
  if (!type) {
    const hint = didYouMean(root, Object.keys(names));
    report("unknown-name", `"${root}" is not known here.${hint} A column is read as row.NAME.`, [root]);
    return ANY;
  }
  for (const [at, step] of steps.entries()) {
    reportProblem(fieldProblem({ text: path.slice(0, at + 1).join("."), type }, step), report);
    type = memberOf(type, step) ?? ANY;
  }
  return type;
}

/** What an operation needs of each of its operands. */
function needsOf(node: ASTNode, parts: PartTypes): [ASTNode, Need][] {
  const typeOf = (part: ASTNode): Type => parts.get(part) ?? ANY;
  const each = (operands: readonly ASTNode[], type: Type): [ASTNode, Need][] =>
    operands.map((operand) => [operand, { type }]);
  const comparedWith = (other: ASTNode): Need =>
    other.op === "value" && (other.args === null || other.args === "")
      ? { empty: other.args }
      : { type: typeOf(other), against: sourceOf(other) };
  switch (node.op) {
    case "==":
    case "!=":
    case "<":
    case "<=":
    case ">":
    case ">=":
    case "+":
      return [
        [node.args[0], comparedWith(node.args[1])],
        [node.args[1], comparedWith(node.args[0])],
      ];
    case "-":
    case "*":
    case "/":
    case "%":
      return each(node.args, NUMBER);
    case "-_":
      return each([node.args], NUMBER);
    case "&&":
    case "||":
      return each(node.args, BOOLEAN);
    case "!_":
      return each([node.args], BOOLEAN);
    case "?:":
      return each([node.args[0]], BOOLEAN);
    case "in": {
      const [sought, holder] = node.args;
      return [
        [sought, { type: itemsOf(typeOf(holder)), against: `(${sourceOf(holder)})[0]` }],
        [holder, { type: listOf(ANY) }],
      ];
    }
    default:
      return needsOfCall(node);
  }
}

/** What is needed of a sum, a choice, a list or an object is needed of its parts. */
function handedDown(node: ASTNode, need: Need): [ASTNode, Need][] {
  const { type, against } = need;
  const member = (part: ASTNode, key: string | number | undefined): [ASTNode, Need][] =>
    key === undefined || against === undefined
      ? []
      : handedDown(part, {
          type: type && memberOf(type, key),
          against: `(${against})[${JSON.stringify(key)}]`,
        });
  if (node.op === "+") return node.args.flatMap((part) => handedDown(part, need));
  if (node.op === "?:") return node.args.slice(1).flatMap((part) => handedDown(part, need));
  if (node.op === "list") return node.args.flatMap(member);
  if (node.op === "map") return node.args.flatMap(([key, part]) => member(part, fixedKey(key)));
  return [[node, need]];
}

function needsOfCall(node: ASTNode): [ASTNode, Need][] {
  const { name = "", isMethod = false, operands = [] } = callOf(node) ?? {};
  const [first] = operands;
  if (!first) return [];
  if (name === "has") return [[first, { empty: null }]];
  if (name === "double") return [[first, { type: NUMBER }]];
  if (isMethod && LIST_MACROS.has(name)) return [[first, { type: listOf(ANY) }]];
  const signatures = overloads(name, isMethod, operands.length);
  return operands.flatMap((operand, at): [ASTNode, Need][] => {
    const [kind, another] = [
      ...new Set(signatures.map(({ parameters }) => kindOf(parameters[at] ?? ANY) ?? "")),
    ];
    return kind && another === undefined ? [[operand, { type: { type: kind } }]] : [];
  });
}
