import { inLineEndsOf, literally } from "../lacking.ts";

// Reads and extends TypeScript files that people have edited. It changes no line that is there.

const word = (name: string): string => `(?<![\\p{ID_Continue}$])${literally(name)}(?![\\p{ID_Continue}$])`;
const has = (source: string, forms: string[]): boolean => new RegExp(forms.join("|"), "mu").test(source);

/** Errs towards yes, as after `export *`: a stub that is added would hide the user's function. */
export const mayExport = (source: string, name: string): boolean =>
  has(source, [
    "^\\s*export\\s*\\*\\s*from",
    `^\\s*export\\s+(?:async\\s+)?(?:(?:function|const|let|var)[\\s*]+)?${word(name)}`,
    `^\\s*export\\s*(?:const\\s*)?\\{[^}]*${word(name)}`,
  ]);

/** Whether a name is taken at the top of the file. */
export const binds = (source: string, name: string): boolean =>
  has(source, [
    `^(?:export\\s+)?(?:default\\s+)?(?:async\\s+)?(?:function|const|let|var|class|type)[\\s*]+${word(name)}`,
    `^import\\s[^"']*${word(name)}`,
  ]);

/** The import goes below the comments at the top, which may be directives, unless they describe a function. */
export function appended(source: string, imports: string, functions: string): string {
  const at = /^import[\s{]/m.exec(source)?.index ?? /^(?:(?:\/\/|#!).*\r?\n)*/.exec(source)?.[0].length;
  const gap = source.endsWith("\n") ? "\n" : "\n\n";
  const [head, tail] = [imports && `${imports}\n`, `${gap}${functions}\n`].map((text) =>
    inLineEndsOf(source, text),
  );
  return source.slice(0, at) + head + source.slice(at) + tail;
}
