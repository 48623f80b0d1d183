import * as yaml from "yaml";
import type { Diagnostic } from "./diagnostics.ts";
import type { Document } from "./document.ts";
import { SourceText } from "./source.ts";
import { parseTree } from "./yaml-limits.ts";

/** Comments often offer a `${NAME}`, so that counts only after a `#` that no space follows. */
const PLACEHOLDER = /\{\{|^#[^\s#].*\$\{\w/;
const COMMENT = /(\s*)(#.*)/y;
const MESSAGE =
  'YAML reads " #" as the start of a comment, so the value ends here and loses its placeholder. Put the whole value in quotes, or the comment on a line of its own.';

/** Warns of each unquoted value that a comment with a placeholder cuts short. */
export function cutPlaceholders(
  tree: yaml.Document,
  source: SourceText,
  placeholder: RegExp = PLACEHOLDER,
): Diagnostic[] {
  const { text } = source;
  const found: Diagnostic[] = [];
  if (!text.includes("#")) return found;
  yaml.visit(tree, {
    Scalar(role, { type, range, source: written }, ancestors) {
      if (role === "key" || type !== "PLAIN" || !range) return;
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
      found.push({ code: "cut-by-comment", severity: "warning", message: MESSAGE, ...place });
    },
  });
  return found;
}

/** The same, for a format that writes its placeholders in another way. */
export function cutPlaceholdersIn({ file, text = "" }: Document, placeholder: RegExp): Diagnostic[] {
  return text.includes("#") ? cutPlaceholders(parseTree(text), new SourceText(file, text), placeholder) : [];
}
