import { errorInfo } from "../errors/graph-error.ts";
import { didYouMean, nearest } from "../errors/suggest.ts";
import { explainLongNumber } from "../json/long-numbers.ts";
import { typeOf } from "../nodes/index.ts";
import { compilePattern } from "../pattern/re2.ts";
import { cel } from "../plan/cel.ts";
import { explain } from "../plan/expression.ts";
import { explainUnclosed, type Placeholder, scanTemplate } from "../plan/template.ts";
import type { PlainPath, Translation } from "../plan/translate.ts";
import { signatures } from "../typing/signatures.ts";
import { declarationNote } from "./check-fit.ts";
import { conditionProblem, fieldProblem, operationProblems, type Problem } from "./check-operations.ts";
import type { GraphDraft, Use } from "./draft.ts";
import type { Site } from "./inference.ts";
import { parseOnce } from "./parse-once.ts";
import type { Related } from "./place.ts";
import { expressionType, lookUp, namesAt } from "./types.ts";

export type Report = (code: string, message: string, words?: string[], related?: Related[]) => void;

const SCOPED_NAMES: Record<string, string> = {
  item: 'exists only inside a map\'s "each"',
  index: 'exists only inside a map\'s "each"',
  result: 'exists only in "set"',
  calls: 'exists only in an agent\'s "set"',
};

export function checkExpressions(graph: GraphDraft): void {
  for (const use of graph.uses) {
    for (const { expression, written } of expressionsOf(use)) {
      const report: Report = (code, message, words = [], related = []) =>
        use.place.error(code, message, { words: [written, expression, ...words] }, related);
      try {
        checkExpression(expression, use.kind, { ...use, graph }, report);
      } catch (error) {
        const { code, message } = errorInfo(error, "invalid-expression");
        report(code, message);
      }
    }
  }
}

export function expressionsOf({
  source,
  kind,
  place,
}: Pick<Use, "source" | "kind" | "place">): Placeholder[] {
  if (kind === "condition") {
    if (!source.trimStart().startsWith("{{")) return [{ expression: source.trim(), written: source }];
    place.error("invalid-expression", "A condition is an expression by itself. Remove the {{ }} around it.");
    return [];
  }
  const { parts, unclosed } = scanTemplate(source);
  if (unclosed !== undefined)
    place.error("invalid-expression", explainUnclosed(unclosed), { words: [unclosed, "{{"] });
  return parts.filter((part) => typeof part !== "string");
}

function checkExpression(expression: string, kind: Use["kind"], site: Site, report: Report): void {
  const translation = parseOnce(expression, site.graph);
  // `results.my-node` is a subtraction, and would be reported as two unknown names.
  const dashed = /\b(results|received|errors)\.(\w+(?:-\w+)+)/.exec(expression);
  if (dashed?.[2] && site.graph.ids.has(dashed[2])) {
    report("unknown-name", `A dash reads as minus here. Write ${dashed[1]}["${dashed[2]}"].`, [dashed[0]]);
    return;
  }
  for (const path of translation.paths) checkPath(path, site, report);
  for (const digits of translation.longNumbers ?? [])
    report("inexact-number", explainLongNumber(digits), [digits]);
  for (const pattern of translation.patterns) compilePattern(pattern);
  // A plain path in a template has no operation to check.
  if (kind === "template" && !translation.ast) return;

  const { type, parts } = expressionType(translation, site);
  const problems = operationProblems(parts);
  const untestable = kind === "condition" && conditionProblem({ text: expression, type });
  if (untestable) problems.push(untestable);
  for (const problem of problems) reportProblem(problem, report);
  if (problems.length === 0 && translation.source !== "_0") checkWithCel(translation, report);
}

/** Reports what the evaluator refuses whatever the values are: unknown functions, and wrong numbers of arguments. */
export function checkWithCel({ source, functions }: Translation, report: Report): void {
  const { valid, error } = cel().check(source);
  if (valid) return;
  const names = [...signatures().keys()];
  const unknown = functions.find((name) => !names.includes(name));
  if (unknown)
    report("unknown-name", `There is no function "${unknown}".${didYouMean(unknown, names)}`, [unknown]);
  else report("type-mismatch", `This expression cannot work: ${explain(error)}.`);
}

function checkPath(path: PlainPath, site: Site, report: Report): void {
  const [root, member] = path;
  const { graph, locals = {} } = site;
  if (site.isBeforeRun && !Object.hasOwn(locals, root)) {
    const names = Object.keys(locals).join(", ");
    report("unknown-name", `"${root}" is not known here. This trigger's input can read: ${names}.`, [root]);
    return;
  }
  if (
    ["results", "received", "errors"].includes(root) &&
    member !== undefined &&
    !graph.ids.has(String(member))
  ) {
    const outside = graph.owner?.graph.ids.has(String(member));
    const hint = outside
      ? ' A child does not see its parent\'s results; pass it in "with".'
      : didYouMean(String(member), graph.ids);
    report("unknown-name", `There is no node "${member}".${hint}`, [
      path.slice(0, 2).join("."),
      String(member),
    ]);
    return;
  }
  if (root === "memory" && member !== undefined) checkMemoryKey(String(member), graph, report);

  const { type, wrongStep } = lookUp(path, site);
  if (wrongStep === undefined) {
    if (root === "vars") checkVarFields(path, site, report);
    return;
  }
  if (wrongStep === 0) {
    report("unknown-name", `"${root}" ${explainRoot(root, site)}`, [root]);
    return;
  }
  const source = root === "results" && wrongStep === 2 ? graph.nodes.get(String(member))?.node : undefined;
  const advice = source && typeOf(source).fieldsAdvice;
  const holder = { text: path.slice(0, wrongStep).join("."), type };
  reportProblem(fieldProblem(holder, path[wrongStep] as string | number, advice && ` ${advice}`), report);
}

export function reportProblem(problem: Problem | undefined, report: Report): void {
  if (!problem) return;
  const related = problem.operands.flatMap(({ text, type }) =>
    declarationNote(type, `${text} gets its type here.`),
  );
  report(problem.code, problem.message, problem.words, related);
}

function explainRoot(name: string, site: Site): string {
  if (Object.hasOwn(SCOPED_NAMES, name)) return `${SCOPED_NAMES[name]}.`;
  const { graph } = site;
  const holder = graph.ids.has(name)
    ? "results"
    : (["input", "vars", "state"] as const).find((root) =>
        Object.hasOwn(lookUp([root], site).type.properties ?? {}, name),
      );
  const hint = holder ? ` Did you mean "${holder}.${name}"?` : didYouMean(name, Object.keys(namesAt(site)));
  return `is not a name that expressions know.${hint}`;
}

/** A caller may give a variable more fields than its default has, so only what looks like a misspelling is reported. */
function checkVarFields(path: PlainPath, site: Site, report: Report): void {
  for (let step = 2; step < path.length; step++) {
    const holder = path.slice(0, step) as unknown as PlainPath;
    const [field, known] = [String(path[step]), Object.keys(lookUp(holder, site).type.properties ?? {})];
    // Among short keys, such as `en` and `es`, a near one is most likely another key.
    if (field.length < 4 || known.includes(field) || !nearest(field, known)) continue;
    const message = `${holder.join(".")} has no field "${field}".${didYouMean(field, known)}`;
    report("unknown-name", `${message} If only callers give it, add it to the default as null.`, [field]);
  }
}

/**
 * A key that no node remembers may come from an earlier version of the graph, so only what looks like a misspelling
 * is reported.
 */
function checkMemoryKey(key: string, graph: GraphDraft, report: Report): void {
  const keys = graph.context.remembered.get(graph.plan.name) ?? new Set();
  if (!keys.has(key) && nearest(key, keys)) {
    report("unknown-name", `No node remembers "${key}".${didYouMean(key, keys)}`, [key]);
  }
}
