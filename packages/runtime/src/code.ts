import { getOwn } from "@graph/spec/json";
import { type CodeRef, nodePaths, type Plan, type PlanNode } from "@graph/spec/plan";
import type { FormatRuntime } from "./extensions/format.ts";
import type { Handler } from "./extensions/handler.ts";
import type { Tool } from "./extensions/tool.ts";

/** The graph's types say more of its arguments than the runtime's can. */
type AnyFunction = (...args: never[]) => unknown;

/** The code that a compiled graph imports, so that a run loads nothing from a disk. */
export interface GraphCode {
  /** What the plan's `run` and `reduce` name, by `module#name`. */
  modules?: Readonly<Record<string, AnyFunction | { run: AnyFunction }>>;
  /** For code nodes without `run`, by path. A handler that the runtime has comes first. */
  handlers?: Readonly<Record<string, AnyFunction>>;
  /** For tools without a source, by name. A tool that the runtime has comes first. */
  tools?: Readonly<Record<string, AnyFunction | { run: AnyFunction }>>;
  /** Of a plan that was imported. */
  format?: FormatRuntime;
}

/** Finds a plan's code among the imports. The plan may be that of a run which began before they changed. */
export class ImportedCode {
  readonly #code: GraphCode;
  readonly #paths: Map<PlanNode, string> | undefined;

  constructor(plan: Plan, code: GraphCode = {}) {
    this.#code = code;
    this.#paths = code.handlers && nodePaths(plan);
  }

  export({ module, name }: CodeRef): unknown {
    return getOwn(this.#code.modules, `${module}#${name}`);
  }

  handler(node: PlanNode): Handler | undefined {
    return getOwn(this.#code.handlers, this.#paths?.get(node) ?? "") as Handler | undefined;
  }

  tool(name: string): Tool | Tool["run"] | undefined {
    return getOwn(this.#code.tools, name) as Tool | Tool["run"] | undefined;
  }
}
