import type { Checked as Review } from "@graph/server/internal";
import { type Document, type DocumentPath, parseDocument } from "@graph/spec";
import { api } from "../../api/client.ts";
import { explainRefusal } from "../../api/refusals.ts";
import type { Held } from "../draft/version.ts";
import type { Problem } from "./problem.ts";

// The problems that the validator cannot know of.

export const review = (text: string, path: string): Promise<Review> =>
  api("POST", "api/validate", { text, path });

function problemAt(
  document: Document,
  path: DocumentPath,
  finding: Pick<Problem, "code" | "severity" | "message">,
): Problem {
  return { ...finding, ...document.locate(path, { key: true }), path };
}

/** What the server would refuse to save, and the graphs that the text would break. */
export function reviewProblems(
  text: string,
  file: string,
  { refused, refusedAt, readers }: Review,
): Problem[] {
  const broken = readers.filter(({ error }) => error !== null);
  const document = refused.length + broken.length > 0 && parseDocument(text, file).document;
  if (!document) return [];
  return [
    ...refused.map((reason, at) =>
      problemAt(document, refusedAt[at] ?? [], {
        code: "code-not-allowed",
        severity: "error",
        message: explainRefusal(reason),
      }),
    ),
    ...broken.map(({ path, error }) =>
      problemAt(document, [], {
        code: "invalid-graph",
        severity: "warning",
        message: `This would break ${path}, which uses this graph: ${error}`,
      }),
    ),
  ];
}

export const heldProblem = (document: Document, { path, isName, label, error }: Held): Problem => ({
  ...problemAt(document, path, { code: "invalid-field", severity: "error", message: `${label}: ${error}` }),
  isName,
});
