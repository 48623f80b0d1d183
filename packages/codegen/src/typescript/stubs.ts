import type { Diagnostic } from "@graph/spec";
import { join } from "pathe";
import { missingExportWarning } from "../edited-files.ts";
import type { OutputFile } from "../file.ts";
import { Names } from "../names.ts";
import type { TargetInput } from "../target.ts";
import { functionName, type Implementation, RESERVED } from "./implementations.ts";
import { sortedNames, specifier } from "./imports.ts";
import { appended, binds, mayExport } from "./source.ts";
import { type Style, styleOf } from "./style.ts";
import { docComment, isPlainName, key, quote } from "./text.ts";
import { unionOf } from "./type-text.ts";

/** The stub for each hand-written file, given what the output folder already has. `types` is the path of `types.ts`. */
export async function stubs(
  all: readonly Implementation[],
  types: string,
  input: TargetInput,
): Promise<{ files: OutputFile[]; diagnostics: Diagnostic[] }> {
  const { existing, options } = input;
  const style = await styleOf(input);
  const byFile = new Map<string, Implementation[]>();
  for (const each of all) if (each.isStub) byFile.set(each.file, [...(byFile.get(each.file) ?? []), each]);
  const files: OutputFile[] = [];
  const diagnostics: Diagnostic[] = [];
  for (const [path, functions] of byFile) {
    // Only a file that the graph names can come to lack a function, when an export is renamed or another is added.
    const text = functions[0]?.needs[0].ref ? await existing(path) : undefined;
    const lacking = text === undefined ? [] : functions.filter(({ exported }) => !mayExport(text, exported));
    const from = specifier(path, types, options);
    if (text !== undefined && lacking.length > 0 && options.extend) {
      const content = appended(text, ...sourceOf(lacking, from, style, text));
      files.push({ path, kind: "stub", content, revises: true });
      continue;
    }
    files.push({ path, kind: "stub", content: `${sourceOf(functions, from, style).join("\n\n")}\n` });
    for (const { exported, needs } of lacking)
      diagnostics.push(
        missingExportWarning(join(options.out ?? ".", path), text ?? "", needs[0].kind, exported),
      );
  }
  return { files, diagnostics };
}

/** The import and the functions. With `beside`, they are to be added to that text. */
function sourceOf(functions: Implementation[], types: string, style: Style, beside = ""): [string, string] {
  const isTaken = (name: string): boolean => beside !== "" && binds(beside, name);
  const needs = functions.flatMap((each) => each.needs);
  const used = needs.flatMap(({ parameters, returns }) => [...Object.values(parameters), returns]);
  const names = sortedNames(used.filter((name) => name !== "unknown" && !isTaken(name)));
  const from = ` from ${quote(types)};`;
  const line = `import type { ${names.join(", ")} }${from}`;
  const fits = names.length === 1 || line.length <= style.lineWidth;
  const imports = fits ? line : `import type {\n${listed(names, style.indent)}}${from}`;

  const locals = new Names(functions.map(({ exported }) => exported));
  const written = functions.map((each) => {
    const { exported, needs } = each;
    const isName = exported === functionName(exported) || (isPlainName(exported) && !RESERVED.has(exported));
    let local = isName ? exported : locals.take(functionName(needs[0].name));
    while (isTaken(local)) local = locals.take(functionName(needs[0].name));
    return stub(each, local, style);
  });
  return [names.length > 0 ? imports : "", written.join("\n\n")];
}

const listed = (items: readonly string[], indent: string): string =>
  items.map((item) => `${indent}${item},\n`).join("");

function stub({ file, exported, needs }: Implementation, local: string, style: Style): string {
  const { indent, indentWidth, lineWidth } = style;
  const [{ kind, description, parameters }] = needs;
  const isOwnName = local === exported;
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
