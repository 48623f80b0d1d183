import { check, type Diagnostic, formatDiagnostic } from "@graph/spec";
import { plainText } from "@graph/spec/internal/text";
import { parse, stringify } from "yaml";

export interface Draft {
  yaml: string;
  valid: boolean;
  diagnostics: Diagnostic[];
  /** What the model is asked to fix. Empty if that is nothing. */
  feedback: string;
}

/** Only a fence at the margin counts: an indented one belongs to a prompt inside the graph. */
const FENCED = /^(`{3,}|~{3,})[^\n`]*\n([\s\S]*?)(?:^\1[ \t]*$|(?![\s\S]))/gm;

function graphIn(reply: string): string {
  const text = plainText(reply);
  const blocks = [...text.matchAll(FENCED)].map(([, , body = ""]) => body);
  const graph = (blocks.findLast((block) => /\bnodes"?:/.test(block)) ?? blocks[0] ?? text).trimEnd();
  try {
    JSON.parse(graph);
    return stringify(parse(graph), { lineWidth: 0 });
  } catch {
    return `${graph}\n`;
  }
}

/** What a file holds could go back to the model in a diagnostic, so the model may not have one opened. */
function refuseToRead(path: string): never {
  throw new Error(
    `"${path}" is not opened while a graph is being written. Prompts and child graphs must be inline, and code must be there when the graph runs.`,
  );
}

/** Checks the graph in a model's reply. `file` only names it. */
export async function checkDraft({ reply, file }: { reply: string; file: string }): Promise<Draft> {
  const yaml = graphIn(reply);
  const { plan, diagnostics } = await check(yaml, { file, read: refuseToRead });
  // A module that is yet to be written is the user's to supply.
  const fixable = diagnostics.filter(({ code, severity }) => severity === "error" || code !== "missing-file");
  return {
    yaml,
    valid: plan !== undefined,
    diagnostics,
    feedback: fixable.map(formatDiagnostic).join("\n\n"),
  };
}

/** The valid draft with the fewest warnings; of equals, the latest. A repair can make things worse. */
export function bestOf(drafts: readonly Draft[]): Draft | undefined {
  const valid = drafts.filter((draft) => draft.valid);
  const fewest = Math.min(...valid.map(({ diagnostics }) => diagnostics.length));
  return (
    valid.findLast(({ feedback }) => feedback === "") ??
    valid.findLast(({ diagnostics }) => diagnostics.length === fewest)
  );
}
