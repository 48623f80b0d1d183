import * as yaml from "yaml";
import type { Diagnostic } from "./diagnostics.ts";
import { SourceText } from "./source.ts";
import { parseTree } from "./yaml-limits.ts";

/** Comments often offer a `${NAME}`, so that counts only after a `#` that no space follows. */
const PLACEHOLDER = /\{\{|^#[^\s#].*\$\{\w/;
const COMMENT = /(\s*)(#.*)/y;
const BEFORE_A_VALUE = /[:-][ \t]+$/;
/** What stands under these is a text even if it begins like a number. */
const TEXT_KEYS = new Set(["prompt", "system", "stdin", "fail"]);
const MESSAGE =
  'YAML reads " #" as the start of a comment, so the value loses this part, with its placeholder. Put the whole value in quotes, or the comment on a line of its own.';

function mayBeText(value: unknown, ancestors: readonly unknown[]): boolean {
  const keyAt = (back: number): string => {
    const pair = ancestors.at(-back);
    return yaml.isPair(pair) ? String(pair.key) : "";
  };
  if (typeof value === "number" || typeof value === "boolean") return TEXT_KEYS.has(keyAt(1));
  // Formats have their nodes in a list, or by name.
  return keyAt(1) !== "type" || (keyAt(4) !== "nodes" && keyAt(5) !== "nodes");
}

/** Warns of each unquoted value that a comment with a placeholder cuts short. */
export function cutPlaceholders(
  tree: yaml.Document,
  source: SourceText,
  placeholder: RegExp = PLACEHOLDER,
): Diagnostic[] {
  const { text } = source;
  const found: Diagnostic[] = [];
  if (!text.includes("#")) return found;
  const report = (place: ReturnType<SourceText["locate"]>): void =>
    void found.push({ code: "cut-by-comment", severity: "warning", message: MESSAGE, ...place });
  yaml.visit(tree, {
    Scalar(role, { type, range, value, source: written, commentBefore }, ancestors) {
      if (role === "key" || type !== "PLAIN" || !range || !mayBeText(value, ancestors)) return;
      if (written && commentBefore) {
        const lead = `#${commentBefore.split("\n")[0]}`;
        const at = text.lastIndexOf(lead, range[0]);
        const line = text.slice(text.lastIndexOf("\n", at) + 1, at);
        if (at >= 0 && BEFORE_A_VALUE.test(line) && placeholder.test(lead))
          report(source.locate(at, at + lead.length));
      }
      COMMENT.lastIndex = range[1];
      const [, gap = "", comment = ""] = COMMENT.exec(text) ?? [];
      if (!placeholder.test(comment)) return;
      const start = range[1] + gap.length;
      const place = source.locate(start, start + comment.length);
      if (gap.includes("\n")) {
        // A wrapped value goes on further in than its key or its dash.
        const holder = ancestors.findLast(yaml.isCollection);
        const [at = 0] = holder?.range ?? [];
        if (!written || holder?.flow || place.column <= source.locate(at, at).column) return;
      }
      report(place);
    },
  });
  return found;
}

/** The same, for a format that writes its placeholders in another way. */
export function cutPlaceholdersIn(
  { file, text = "" }: { file: string; text?: string },
  placeholder: RegExp,
): Diagnostic[] {
  return text.includes("#") ? cutPlaceholders(parseTree(text), new SourceText(file, text), placeholder) : [];
}
