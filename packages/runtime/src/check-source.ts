import type { CheckOptions, CheckResult } from "@graph/spec";
import type { GraphCode } from "./code.ts";
import type { StandIns } from "./define/stand-ins.ts";
import type { Platform } from "./platform/platform.ts";

export interface SourceOptions extends Omit<CheckOptions, "importGraph"> {
  /** Throws unless this `*.graph.ts` may be run. With a `read` and without this, none is. */
  admit?(file: string): void;
  standIns?: StandIns;
}

/** Checks a graph, and runs each `*.graph.ts` that it is or includes. */
export async function checkSource(
  platform: Platform,
  source: string | object,
  { admit, standIns, ...options }: SourceOptions,
): Promise<CheckResult & { code?: GraphCode }> {
  const { check } = await platform.parser();
  const { read = platform.readText } = options;
  const importGraph: CheckOptions["importGraph"] = async (file, { text, included, locate }) => {
    admit?.(file);
    const [{ importDefined }, { StandIns }] = await Promise.all([
      import("./define/import-defined.ts"),
      import("./define/stand-ins.ts"),
    ]);
    const graph = await importDefined(platform, file, text);
    standIns ??= new StandIns(platform);
    return standIns.addModule(graph, file, included, locate);
  };
  const checked = await check(source, {
    ...options,
    read: (path) => standIns?.read(path) ?? read(path),
    ...((admit || !options.read) && { importGraph }),
  });
  return standIns?.finish(checked) ?? checked;
}
