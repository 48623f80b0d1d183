import { mkdir, realpath } from "node:fs/promises";
import { dirname } from "node:path";
import { type Converted, convert, formatDiagnostic } from "@graph/spec";
import { checkForce, checkTarget, writeTarget } from "../authoring/target.ts";
import { fileOf } from "../compiling/paths.ts";
import { usageError } from "../errors.ts";
import { EXIT, type ExitCode } from "../exit-code.ts";
import type { JsonFlag } from "../flags.ts";
import { fileError, readNamedFile, readTextFile } from "../inputs/text-file.ts";
import { diagnosticJson } from "../print/diagnostics.ts";
import { note, print, printJson } from "../print/streams.ts";
import { LOAD_OPTIONS } from "../running/load-options.ts";

interface Flags extends JsonFlag {
  output?: string;
  force?: boolean;
}

export default async function convertFile(source: string, flags: Flags): Promise<ExitCode> {
  const { output, force = false } = flags;
  checkForce(flags);
  const file = await fileOf(source, readNamedFile);
  const { formats } = LOAD_OPTIONS;
  const converted = await convert(await readTextFile(file), {
    file,
    read: readNamedFile,
    formats,
    target: output,
  });
  const { format, yaml, files, lost, diagnostics } = converted;
  const valid = diagnostics.every(({ severity }) => severity !== "error");
  if (output !== undefined) await save({ [output]: yaml, ...files }, file, force);

  if (flags.json) {
    const found = diagnostics.map(diagnosticJson);
    printJson({ valid, format, file: output, yaml, files, lost, diagnostics: found });
  } else {
    if (output === undefined) print(yaml);
    explain(converted, output, valid);
  }
  return valid ? EXIT.done : EXIT.failed;
}

/** Every path is tried before any is written. */
async function save(files: Record<string, string>, source: string, force: boolean): Promise<void> {
  const original = await realpath(source);
  for (const path of Object.keys(files)) {
    if ((await realpath(path).catch(() => undefined)) === original)
      throw usageError(`"${path}" is the file being converted. Give -o another name.`);
    await mkdir(dirname(path), { recursive: true }).catch((error) =>
      Promise.reject(fileError("write", path, error)),
    );
    await checkTarget(path, force);
  }
  for (const [path, text] of Object.entries(files)) await writeTarget(path, text, force);
}

function explain({ files, lost, diagnostics }: Converted, output: string | undefined, valid: boolean): void {
  const others = Object.keys(files);
  if (lost.length > 0) note(["Not kept:", ...lost.map((sentence) => `  - ${sentence}`)].join("\n"), "yellow");
  for (const diagnostic of diagnostics) note(formatDiagnostic(diagnostic));
  if (output !== undefined) note(`Wrote ${[output, ...others].join(", ")}.`, "dim");
  else if (others.length > 0) note(`It also needs ${others.join(", ")}, which -o FILE writes.`, "yellow");
  if (!valid) note("The version 1 file has errors, which must be mended by hand.", "red");
}
