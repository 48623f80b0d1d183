import type { OutputFile } from "../file.ts";
import { Names } from "../names.ts";
import type { CompileOptions } from "../target.ts";
import { sortedNames, specifier } from "./imports.ts";
import { functionName, type Implementation, RESERVED } from "./place.ts";
import type { Style } from "./style.ts";
import { docComment, isPlainName, key, quote } from "./text.ts";
import { unionOf } from "./type-text.ts";

/** The first text of each hand-written file that the compiler may start. `types` is the path of `types.ts`. */
export function stubs(
  all: readonly Implementation[],
  types: string,
  style: Style,
  options: CompileOptions,
): OutputFile[] {
  const files = new Map<string, Implementation[]>();
  for (const each of all) if (each.isStub) files.set(each.file, [...(files.get(each.file) ?? []), each]);
  return Array.from(files, ([path, functions]) => {
    const needs = functions.flatMap((each) => each.needs);
    const used = needs.flatMap(({ parameters, returns }) => [...Object.values(parameters), returns]);
    const names = sortedNames(used.filter((name) => name !== "unknown"));
    const from = ` from ${quote(specifier(path, types, options))};`;
    const line = `import type { ${names.join(", ")} }${from}`;
    const fits = names.length === 1 || line.length <= style.lineWidth;
    const imports = fits ? line : `import type {\n${listed(names, style.indent)}}${from}`;
    const locals = new Names(functions.map(({ exported }) => exported));
    const content = [imports, ...functions.map((each) => stub(each, locals, style))].join("\n\n");
    return { path, kind: "stub", content: `${content}\n` };
  });
}

const listed = (items: readonly string[], indent: string): string =>
  items.map((item) => `${indent}${item},\n`).join("");

function stub({ file, exported, needs }: Implementation, locals: Names, style: Style): string {
  const { indent, indentWidth, lineWidth } = style;
  const [{ kind, name, description, parameters }] = needs;
  const isOwnName = exported === functionName(exported) || (isPlainName(exported) && !RESERVED.has(exported));
  const local = isOwnName ? exported : locals.take(functionName(name));
  // A function that serves several nodes takes what any gives it, and must suit them all.
  const given = Object.keys(parameters).map(
    (parameter) => `_${parameter}: ${unionOf(needs.flatMap((need) => need.parameters[parameter] ?? []))}`,
  );
  const result = [...new Set(needs.map(({ returns }) => returns))].join(" & ");
  // A reducer runs again whenever a journal is replayed, and nothing can wait for it there.
  const [keyword, returns] =
    kind === "reducer" ? ["function", result] : ["async function", `Promise<${result}>`];
  const start = `${isOwnName ? "export " : exported === "default" ? "export default " : ""}${keyword} ${local}(`;
  const heading = `${start}${given.join(", ")}): ${returns} {`;
  const message = quote(`Not implemented: fill in ${file}.`);
  const failure = `throw new Error(${message});`;
  const lines = [
    heading.length <= lineWidth ? heading : `${start}\n${listed(given, indent)}): ${returns} {`,
    indentWidth + failure.length <= lineWidth
      ? indent + failure
      : `${indent}throw new Error(\n${listed([message], indent + indent)}${indent});`,
    "}",
    ...(isOwnName || exported === "default" ? [] : ["", `export { ${local} as ${key(exported)} };`]),
  ];
  return docComment(description) + lines.join("\n");
}
