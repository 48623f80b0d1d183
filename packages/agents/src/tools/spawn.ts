import { join } from "node:path";
import { GraphError } from "@graph/spec/errors";
import { inputOf, type ToolFactory, text, texts } from "./built-in.ts";
import { identityOf } from "./names.ts";

interface Asked {
  name?: string;
  inputs?: string[];
  output?: string | string[];
  stream_output?: string;
  tool_output?: string;
  system?: string[];
  model?: string;
  history_limit?: number;
  prompt?: string;
  tools?: string[];
  heavy_tools?: string[];
  excluded_from_summary?: string[];
  context_checkpoint_limit?: number;
}

const count = { type: "integer", minimum: 0 } as const;

export const spawnNewAgent: ToolFactory = ({ agent: parent, allowed, spawn }) => ({
  description: "Starts another agent, which answers the files in its input folders.",
  input: inputOf({
    name: { ...text, maxLength: 64 },
    prompt: text,
    inputs: texts,
    output: { type: ["string", "array"], items: text },
    stream_output: text,
    tool_output: text,
    system: texts,
    model: text,
    history_limit: count,
    tools: texts,
    heavy_tools: texts,
    excluded_from_summary: texts,
    context_checkpoint_limit: count,
  }),
  help: `It can have only tools that you have: ${parent.tools.join(", ")}. Its folders must be within yours. ${allowed.advice}`,
  async run(asked: Asked) {
    const {
      name = `agent-${Date.now()}`,
      model = parent.model,
      prompt,
      history_limit,
      context_checkpoint_limit,
    } = asked;
    if (!/^[\p{L}\p{N}][\p{L}\p{N}_-]*$/u.test(name))
      throw new GraphError("invalid-arguments", "A name has only letters, digits, _ and -.");
    const tools = [...(asked.tools ?? []), ...(asked.heavy_tools ?? [])].map((wanted) => {
      const owned = parent.tools.find((tool) => identityOf(tool) === identityOf(wanted));
      if (owned !== undefined) return owned;
      throw new GraphError(
        "not-allowed",
        `You cannot pass on "${wanted}". You have: ${parent.tools.join(", ")}.`,
      );
    });
    const within = (paths: string | string[] = []): Promise<string[]> =>
      Promise.all([paths].flat().map(async (path) => (await allowed.open(path)).path));
    const results = parent.written.tool_output && parent.tool_output;
    const home = join(parent.output[0] ?? results ?? allowed.roots[0] ?? ".", name);
    const [inputs, output] = [
      await within(asked.inputs ?? join(home, "input")),
      await within(asked.output ?? join(home, "output")),
    ];

    // Whatever the model has no say in is the parent's, so the child is held to the same limits.
    await spawn(name, {
      ...parent.written,
      ...{ model, prompt, history_limit, context_checkpoint_limit, inputs, output, tools },
      provider: model === parent.model ? parent.written.provider : undefined,
      heavy_tools: undefined,
      // Only a person may open a microphone, a camera or a stream.
      sources: undefined,
      realtime_audio: undefined,
      compression_db_path: parent.compression_db_path,
      stream_output: (await within(asked.stream_output))[0],
      tool_output: (await within(asked.tool_output))[0],
      system: await within(asked.system),
      excluded_from_summary: await within(asked.excluded_from_summary),
    });
    const names = (paths: string[]): string => paths.map((path) => allowed.nameOf(path)).join(", ");
    return `Spawned "${name}". It reads ${names(inputs)} and writes ${names(output)}.`;
  },
});
