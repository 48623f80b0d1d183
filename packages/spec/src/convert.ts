import { dirname, join } from "pathe";
import { stringify } from "yaml";
import { type CheckOptions, check, inspect } from "./check.ts";
import { type Diagnostic, InvalidGraphError } from "./diagnostics.ts";
import { GraphError } from "./errors/graph-error.ts";
import { checkOptions } from "./errors/options.ts";
import type { Read } from "./format.ts";
import { version1 } from "./v1/format.ts";

export interface Converted {
  /** The name of the format that it came from. */
  format: string;
  /** The version 1 file. */
  yaml: string;
  /** The text of other files that it needs, by path. */
  files: Record<string, string>;
  /** What it could not keep, a sentence each. */
  lost: string[];
  /** What validation says of the version 1 file. */
  diagnostics: Diagnostic[];
}

/** Rewrites a file of an imported format as version 1, to be saved as `target`, and validates the result. */
export async function convert(
  text: string,
  options: CheckOptions & { target?: string } = {},
): Promise<Converted> {
  checkOptions("convert()", options, ["file", "read", "formats", "target"]);
  const { file = "graph.yaml", read = () => undefined } = options;
  const target = options.target ?? `${file.replace(/\.(ya?ml|json)$/i, "")}.graph.yaml`;
  const { accepted, diagnostics: problems } = await inspect(text, options);
  if (!accepted) throw new InvalidGraphError(problems);
  const { document, format, checked } = accepted;
  if (format === version1) throw new GraphError("invalid-call", `"${file}" is a version 1 graph already.`);
  if (!format.convert) throw new GraphError("invalid-call", `The "${format.name}" format has no converter.`);

  const conversion = await format.convert(document, { checked, file: target, read });
  const yaml = stringify(conversion.document, { lineWidth: 0, aliasDuplicateObjects: false });
  const files = new Map(
    Object.entries(conversion.files ?? {}).map(([path, content]) => [join(dirname(target), path), content]),
  );
  const readBoth: Read = (path) => files.get(path) ?? read(path);
  const { diagnostics } = await check(yaml, { file: target, read: readBoth });
  const lost = [...new Set(conversion.lost)];
  return { format: format.name, yaml, files: Object.fromEntries(files), lost, diagnostics };
}
