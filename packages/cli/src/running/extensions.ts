import { formats } from "@graph/formats";
import { mcp } from "@graph/mcp";
import { anthropic, groq, ollama, openai, openaiCompatible } from "@graph/providers";
import type { LoadOptions, RuntimeOptions } from "@graph/runtime";
import { EXAMPLES_FOLDER } from "../assets.ts";

// All that the command line plugs into the runtime. Every command imports this file, so anything heavy
// must wait for its first use. A `plugin:` needs no entry: the runtime finds it.

/** For whatever reads a graph. */
export const LOAD_OPTIONS: LoadOptions = { formats, searchPaths: [EXAMPLES_FOLDER] };

/** For whatever runs one. */
export function extensions(): RuntimeOptions {
  return {
    ...LOAD_OPTIONS,
    providers: [openai(), anthropic(), ollama(), groq(), openaiCompatible()],
    toolSources: [mcp()],
  };
}
