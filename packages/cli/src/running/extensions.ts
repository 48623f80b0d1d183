import { delimiter } from "node:path";
import { formats } from "@graph/formats";
import { mcp } from "@graph/mcp";
import { anthropic, groq, ollama, openai, openaiCompatible } from "@graph/providers";
import type { Format, LoadOptions, RuntimeOptions } from "@graph/runtime";
import { EXAMPLES_FOLDER } from "../assets.ts";

// All that the command line plugs into the runtime. Every command imports this file, so anything heavy
// must wait for its first use. A `plugin:` needs no entry: the runtime finds it.

/** For whatever reads a graph. */
export const LOAD_OPTIONS: LoadOptions = {
  formats,
  // The user's own folders come before the bundled graphs. It is read late, since `.env` may set them.
  get searchPaths() {
    return [...foldersOfFormats(), EXAMPLES_FOLDER];
  },
};

export function foldersOfFormats(): string[] {
  const lists = formats.map(({ pathVariable }) => (pathVariable && process.env[pathVariable]) || "");
  return lists.flatMap((list) => list.split(delimiter)).filter(Boolean);
}

/** For whatever runs one. `format` replaces the one of its name. */
export function extensions(format?: Format): RuntimeOptions {
  return {
    ...LOAD_OPTIONS,
    formats: formats.map((each) => (each.name === format?.name ? format : each)),
    providers: [openai(), anthropic(), ollama(), groq(), openaiCompatible()],
    toolSources: [mcp()],
  };
}
