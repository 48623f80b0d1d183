import { formats as allFormats } from "@graph/formats";
import { type LoopDesigner, loopDesigner, PRESETS } from "@graph/formats/loop-designer";
import { type Format, load } from "@graph/runtime";
import { GraphError } from "@graph/spec/errors";
import type { JsonObject } from "@graph/spec/json";
import type { Plan, ToolEntry } from "@graph/spec/plan";
import { SEARXNG } from "./privileges.ts";

const plugin = (name: string, config: JsonObject): ToolEntry => ({
  source: { kind: "plugin", config: { plugin: `@graph/plugin-${name}`, config }, dir: "." },
});

/** The executor's usual tools, less the one that writes: with that, a chat could write a graph that runs commands. */
const READING_TOOLS = {
  files: plugin("files", { root: "." }),
  web: plugin("web-search", { searxng: SEARXNG }),
};

/** Its tools are those that every Loop Designer graph has on this server, whoever wrote the graph. */
export async function plainPlanOf(designer: LoopDesigner): Promise<Plan> {
  return (await load((await designer.turn(PRESETS.offline)).graph)).plan;
}

/** A server's formats. It has Loop Designer only if that is among them, or is given as `designer`. */
export function formatsOf(
  given: readonly Format[] = allFormats,
  options: { designer?: LoopDesigner; allowCode?: boolean; preset?: string },
): { formats: readonly Format[]; designer?: LoopDesigner } {
  const designer = options.designer ?? loopDesigner(options.allowCode ? {} : { tools: READING_TOOLS });
  if (given.some(({ name }) => name === designer.name))
    return { formats: given.map((format) => (format.name === designer.name ? designer : format)), designer };
  if (options.designer) return { formats: [...given, designer], designer };
  if (options.preset === undefined) return { formats: given };
  throw new GraphError(
    "invalid-call",
    '"preset" is for Loop Designer. Add loopDesigner() to "runtime.formats", or leave "preset" out.',
  );
}
