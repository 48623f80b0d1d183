import { formats } from "@graph/formats/spec";
import type { Agent } from "@graph/formats/spec/graphforge";
import { FORMAT_NAME, PYTHON_CODE, SCAFFOLD_ADVICE } from "@graph/formats/spec/internal";
import { check, type Diagnostic, type Format, GraphError, InvalidGraphError, type Read } from "@graph/spec";
import { version1 } from "@graph/spec/internal";
import type { TargetInput } from "./target.ts";

type Accepted = Pick<TargetInput, "plan" | "agent" | "checked"> & { diagnostics: Diagnostic[] };

/** Checks a file as every command does, and keeps what the targets need besides its plan. */
export async function checkGraph(text: string, options: { file: string; read: Read }): Promise<Accepted> {
  const kept: Pick<Accepted, "agent" | "checked"> = {};
  const native: typeof version1 = {
    ...version1,
    lower(checked) {
      kept.checked = checked;
      return version1.lower(checked);
    },
  };
  const imported = formats.map((format): Format => {
    if (format.name !== FORMAT_NAME) return { ...format, check: () => refuse(options.file, format) };
    return {
      ...format,
      lower(checked) {
        kept.agent = (checked as { agent: Agent }).agent;
        return format.lower(checked);
      },
    };
  });
  const { plan, diagnostics } = await check(text, { ...options, formats: [...imported, native] });
  // Leave out the advice to compile the graph, since that is what is happening.
  const shown = diagnostics.filter(
    ({ code, message }) => code !== PYTHON_CODE && !message.endsWith(SCAFFOLD_ADVICE),
  );
  if (!plan) throw new InvalidGraphError(shown);
  return { plan, ...kept, diagnostics: shown };
}

function refuse(file: string, { name }: Format): never {
  throw new GraphError(
    "unknown-format",
    `"${file}" is a ${name} file, which cannot be compiled. Rewrite it first with graph convert.`,
  );
}
