import { didYouMean, GraphError, messageOf } from "@graph/spec/errors";
import type { OpenTools, Tool } from "../extensions/tool.ts";
import type { BoundTool } from "./bind.ts";
import { wireName } from "./names.ts";

/** What one entry under `tools` gives a run. */
export interface ToolStock {
  /** Those that can be used by name. */
  tools: BoundTool[];
  /** What the alias alone means, if not all of them. */
  offered?: BoundTool[];
  /** What is wrong, by the tool's name in the graph. */
  faults?: ReadonlyMap<string, string>;
  /** Those that nobody has been given yet. */
  warnings?: string[];
}

const MOST_WARNINGS = 10;

/** A misspelt name would otherwise leave a model without that tool, and nobody would be told. */
function wantedOf(names: string[], only: unknown, alias: string): Set<string> {
  if (only === undefined) return new Set(names);
  const wanted = [only].flat().map(String);
  const absent = wanted.find((name) => !names.includes(name));
  if (absent === undefined) return new Set(wanted);
  const advice = didYouMean(absent, names) || ` It has: ${names.slice(0, 50).join(", ") || "none"}.`;
  throw new GraphError("unknown-tool", `"${alias}" has no tool "${absent}", which "only" names.${advice}`);
}

/** Binds the tools of a source that `only` lets through. */
export function stockOf(
  alias: string,
  source: OpenTools,
  only: unknown,
  bind: (name: string, tool: Tool) => BoundTool,
): ToolStock {
  const fullName = (name: string): string => (name === alias ? alias : `${alias}.${name}`);
  const names = new Set([...source.tools.map(({ name }) => name), ...(source.faults?.keys() ?? [])]);
  const wanted = wantedOf([...names], only, alias);
  const chosen = source.tools.filter(({ name }) => wanted.has(name));
  if (!source.faults) return { tools: chosen.map((tool) => bind(fullName(tool.name), tool)) };

  const faults = new Map<string, string>();
  for (const [name, fault] of source.faults) if (wanted.has(name)) faults.set(fullName(name), fault);
  const tools = chosen.flatMap((tool) => {
    const name = fullName(tool.name);
    try {
      const bound = bind(name, tool);
      // "only" asks for it by its name.
      if (only !== undefined) faults.delete(name);
      return [bound];
    } catch (error) {
      if (!faults.has(name)) faults.set(name, messageOf(error));
      return [];
    }
  });
  const seen = new Map<string, string>();
  for (const { name } of tools.filter((tool) => !faults.has(tool.name))) {
    const other = seen.get(wireName(name));
    if (other === undefined) seen.set(wireName(name), name);
    else faults.set(name, `A model would see it and "${other}" under one name.`);
  }
  const warnings = [...faults]
    .slice(0, MOST_WARNINGS)
    .map(([name, fault]) => `The tool "${name.slice(0, 200)}" is left out of "${alias}". ${fault}`);
  if (faults.size > MOST_WARNINGS)
    warnings.push(`${faults.size - MOST_WARNINGS} more faulty tools are left out of "${alias}".`);
  return { tools, offered: tools.filter(({ name }) => !faults.has(name)), faults, warnings };
}
