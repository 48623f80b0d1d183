import { formats } from "@graph/formats/spec";
import { FORMAT_NAME, readGraphForge, SCAFFOLD_ADVICE } from "@graph/formats/spec/graphforge";
import {
  check,
  type Diagnostic,
  type Format,
  GraphError,
  InvalidGraphError,
  type Read,
  version1,
} from "@graph/spec";
import type { TargetInput } from "./target.ts";

type Accepted = Pick<TargetInput, "plan" | "agent" | "checked"> & { diagnostics: Diagnostic[] };

/** Checks a file as every command does, and keeps what the targets need besides its plan. */
export async function checkGraph(text: string, options: { file: string; read: Read }): Promise<Accepted> {
  let checked: TargetInput["checked"];
  let forged: Awaited<ReturnType<typeof readGraphForge>> | undefined;
  const native: typeof version1 = {
    ...version1,
    lower(given) {
      checked = given;
      return version1.lower(given);
    },
  };
  const imported = formats.map(
    (format): Format => ({
      ...format,
      async check() {
        if (format.name !== FORMAT_NAME) {
          throw new GraphError(
            "unknown-format",
            `"${options.file}" is a ${format.name} file, which cannot be compiled. Rewrite it first with graph convert.`,
          );
        }
        forged = await readGraphForge(text, options);
        return { diagnostics: [] };
      },
    }),
  );
  const result = await check(text, { ...options, formats: [...imported, native] });
  const { plan, diagnostics } = forged ?? result;
  if (!plan) throw new InvalidGraphError(diagnostics);
  // That advice is being taken.
  const warnings = diagnostics.filter(({ message }) => !message.endsWith(SCAFFOLD_ADVICE));
  return { plan, agent: forged?.agent, checked, diagnostics: warnings };
}
