import { loopDesigner } from "@graph/formats";
import { type Graph, type Json, load } from "@graph/runtime";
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
