import { loopDesigner } from "@graph/formats";
import { type Graph, type Json, load, type Plan } from "@graph/runtime";
import { messageOf } from "@graph/spec/plan";
import { usageError } from "../errors.ts";
import { LOAD_OPTIONS } from "./load-options.ts";

export interface LoopDesignerFlags {
  preset?: string;
  shell?: boolean;
}

/** The shell becomes part of the plan, so a resume has it too. */
export async function loadToRun(source: string, { preset, shell }: LoopDesignerFlags): Promise<Graph> {
  const designer = loopDesigner({ shell });
  const formats = LOAD_OPTIONS.formats?.map((format) => (format.name === designer.name ? designer : format));
  const graph = await load(source, { ...LOAD_OPTIONS, formats });
  if ((preset || shell) && graph.plan.format !== designer.name)
    throw usageError(
      `${preset ? "--preset" : "--shell"} is for Loop Designer graphs, and "${source}" is not one.`,
    );
  return graph;
}

type Vars = Record<string, Json> | undefined;

export const withPreset = (vars: Vars, { preset }: LoopDesignerFlags): Vars =>
  preset === undefined ? vars : { ...vars, preset };

/** A run keeps its components, so one with an unknown alias could never be resumed. */
export async function checkComponents({ format }: Plan, vars: Vars = {}): Promise<void> {
  const designer = loopDesigner();
  if (format !== designer.name) return;
  const { PRESETS } = await import("@graph/formats/spec/loop-designer");
  try {
    for (const [slot, value] of Object.entries(vars)) {
      const alias = String(value);
      if (slot === "preset") designer.activate(PRESETS.default, { preset: alias });
      else if (alias) designer.activate(PRESETS.default, { slot, alias });
    }
  } catch (error) {
    throw usageError(`--var names an ${messageOf(error)}.`);
  }
}
