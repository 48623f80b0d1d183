import { formats } from "@graph/formats";
import { mcp } from "@graph/mcp";
import { allProviders } from "@graph/providers";
import type { Format, RuntimeOptions } from "@graph/runtime";
import { LOAD_OPTIONS } from "./load-options.ts";

// All that the command line plugs into the runtime. Every run imports this file, so anything heavy
// must wait for its first use. A `plugin:` needs no entry: the runtime finds it.

/** For whatever runs one. `format` replaces the one of its name. */
export function extensions(format?: Format): RuntimeOptions {
  return {
    ...LOAD_OPTIONS,
    formats: formats.map((each) => (each.name === format?.name ? format : each)),
    providers: allProviders(),
    toolSources: [mcp()],
  };
}
