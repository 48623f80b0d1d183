import { GraphError } from "@graph/spec/errors";
import { getOwn } from "@graph/spec/json";
import { type CodeRef, nodePaths, type OwnCheck, type Plan, type PlanNode } from "@graph/spec/plan";
import type { FormatRuntime } from "./extensions/format.ts";
import type { Handler } from "./extensions/handler.ts";
import type { AiSdkTool, StandardSchema, Tool } from "./extensions/tool.ts";

/** The graph's types say more of its arguments than the runtime's can. */
type AnyFunction = (...args: never[]) => unknown;

/** The module that a plan names for a function which is written in the graph itself. */
export const INLINE = "(inline)";

export const isInline = ({ module }: CodeRef): boolean => module === INLINE || module.endsWith(`/${INLINE}`);

/** A Standard Schema's check. `signature` is what the plan's `checks` has for it. */
export type InlineCheck = OwnCheck & { schema?: StandardSchema; signature?: string };

const passes: OwnCheck = (value) => ({ value, problems: [] });

const forDryRuns = new WeakMap<GraphCode, GraphCode>();

/** No placeholder can meet a refinement, so a dry run has only the check of its input. */
export function dryCode(code: GraphCode | undefined): GraphCode | undefined {
  if (!code?.inline || code.inline.isDry) return code;
  if (!forDryRuns.has(code)) forDryRuns.set(code, { inline: { ...code.inline, isDry: true } });
  return forDryRuns.get(code);
}

/** The code that a compiled graph imports, so that a run loads nothing from a disk. */
export interface GraphCode {
  /** What the plan's `run` and `reduce` name, by `module#name`. */
  modules?: Readonly<Record<string, AnyFunction | { run: AnyFunction } | AiSdkTool>>;
  /** For code nodes without `run`, by path. A handler that the runtime has comes first. */
  handlers?: Readonly<Record<string, AnyFunction>>;
  /** For tools without a source, by name. A tool that the runtime has comes first. */
  tools?: Readonly<Record<string, AnyFunction | { run: AnyFunction } | AiSdkTool>>;
  /** Of a plan that was imported. */
  format?: FormatRuntime;
  /** What a defined graph holds and a plan cannot, by its place in the definition. */
  inline?: {
    functions: Readonly<Record<string, unknown>>;
    /** What to say of code that is not among these. */
    advice?: string;
    /** Absent if the graph could not be loaded. */
    checks?: Readonly<Record<string, InlineCheck>>;
    isDry?: boolean;
  };
}

/** Finds a plan's code among the imports. The plan may be that of a run which began before they changed. */
export class ImportedCode {
  readonly #code: GraphCode;
  readonly #plan: Plan;
  readonly #paths: Map<PlanNode, string> | undefined;

  constructor(plan: Plan, code: GraphCode = {}) {
    this.#code = code;
    this.#plan = plan;
    this.#paths = code.handlers && nodePaths(plan);
  }

  export(reference: CodeRef): unknown {
    const { module, name } = reference;
    if (isInline(reference)) return getOwn(this.#code.inline?.functions, name);
    return getOwn(this.#code.modules, `${module}#${name}`);
  }

  /** Undefined if the schema was edited to declare something else: a value could not fit both it and the plan. */
  check(place: string): InlineCheck | undefined {
    const signature = getOwn(this.#plan.checks, place);
    if (signature === undefined) return undefined;
    const { inline } = this.#code;
    // A run can be read without its graph. `requireChecks` keeps it from going on.
    if (!inline?.checks || (inline.isDry && place !== "input")) return passes;
    const check = getOwn(inline.checks, place);
    return check?.signature === signature ? check : undefined;
  }

  requireChecks(): void {
    const [place] = Object.keys(this.#plan.checks ?? {});
    if (place !== undefined && !this.#code.inline?.checks) throw this.missing(place);
  }

  /** For a function or a schema that the run's definition had at `place`. */
  missing(place: string): GraphError {
    const advice = this.#code.inline
      ? (this.#code.inline.advice ??
        "The graph that was given has none there. Put it back, or fork the run onto the edited graph.")
      : "Give the runtime that graph: createRuntime({ graphs: [graph] }), or resume(id, { graph }). On the command line: graph resume ID --graph FILE.graph.ts";
    return new GraphError(
      "missing-handler",
      `The run began from defineGraph(), and needs the code at ${place} in the graph "${this.#plan.name}". ${advice}`,
    );
  }

  handler(node: PlanNode): Handler | undefined {
    return getOwn(this.#code.handlers, this.#paths?.get(node) ?? "") as Handler | undefined;
  }

  tool(name: string): Tool | Tool["run"] | undefined {
    return getOwn(this.#code.tools, name) as Tool | Tool["run"] | undefined;
  }
}
