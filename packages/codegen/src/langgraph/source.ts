import { escapeRegExp, isCaptured, withLineEndsOf } from "../edited-files.ts";
import type { PythonModule } from "./module.ts";

// Reads and extends Python files that people have edited. It goes by lines, and changes none that is there.

/** Blanks comments and triple-quoted text, and keeps every position. */
const codeOf = (source: string): string =>
  source.replace(
    /^\uFEFF|"""(?:\\.|[^\\])*?"""|'''(?:\\.|[^\\])*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|#[^\r\n]*/gs,
    (token) => {
      if (token === "\uFEFF") return "\n";
      if (/^("""|''')/.test(token))
        return `${token.slice(0, -1).replace(/[^\r\n]/g, " ")}"`.replace(/^ /, '"');
      return token.startsWith("#") ? " ".repeat(token.length) : token;
    },
  );

/** Whether the module defines, assigns or imports the name. */
export const binds = (source: string, name: string): boolean => bindsIn(codeOf(source), name);

const BINDINGS = [
  /^(?:async\s+def|def|class)\s+([^\s(:]+)/gm,
  /^([^\s:=.[(]+)\s*[:=]/gm,
  /^from\s+\S+\s+import\s+(\([^)]*|.*)/gm,
];

/** Of `a as b`, only `b` is bound. */
const bindsIn = (code: string, name: string): boolean =>
  isCaptured(name, code.replace(/(?<![^\s,(])[^\s,(]+\s+as\s/g, ""), BINDINGS);

/**
 * Whether the module may define the name. In doubt, as under `try` or after `import *`, the answer is yes, since an
 * added stub would hide the user's definition.
 */
export function mayDefine(source: string, name: string): boolean {
  const unindented = codeOf(source).replace(/^[ \t]+(?=(async|def|from)\s)/gm, "");
  return /^from\s+\S+\s+import\s+\*/m.test(unindented) || bindsIn(unindented, name);
}

/** Adds the imports of `module` that the source lacks, before its first import or other statement. */
export function withImports(source: string, module: PythonModule): string {
  const wanted = module.imports().flat();
  const lacking = wanted.flatMap((statement) => {
    const [head, list = ""] = statement.split(" import ");
    const names = list.replace(/[()]/g, "").split(",");
    const missing = names
      .map((name) => name.trim())
      .filter((name) => name && !binds(source, name.split(" ").at(-1) as string));
    return missing.length > 0 ? `${head} import ${missing.join(", ")}\n` : [];
  });
  const at = /^(?!from\s+__future__)[\p{L}_@]/mu.exec(codeOf(source))?.index ?? source.length;
  return source.slice(0, at) + withLineEndsOf(source, lacking.join("")) + source.slice(at);
}

/** Adds the blocks of `module` at the end, and their imports. */
export function appended(source: string, module: PythonModule): string {
  const gap = source.trim() === "" ? "" : `${source.endsWith("\n") ? "" : "\n"}\n\n`;
  return withImports(source + withLineEndsOf(source, `${gap}${module.blocks.join("\n\n\n")}\n`), module);
}

/** A top-level statement that starts with `head`, up to the end of its last line of code. */
export function statementOf(
  source: string,
  head: RegExp,
): { code: string; start: number; end: number } | undefined {
  const code = codeOf(source);
  const start = head.exec(code)?.index;
  if (start === undefined) return undefined;
  const length = code.slice(start).search(/\n[\p{L}_@]/u);
  const last = start + code.slice(start, length < 0 ? undefined : start + length).trimEnd().length;
  const end = last + source.slice(last).search(/\r?\n|$/);
  return { code: code.slice(start, end), start, end };
}

export const classNamed = (name: string): RegExp =>
  new RegExp(`^class\\s+${escapeRegExp(name)}\\s*[(:]`, "m");
export const assignmentTo = (name: string): RegExp => new RegExp(`^${escapeRegExp(name)}\\s*=`, "m");
