import { isCaptured, withLineEndsOf } from "../edited-files.ts";
import { quote } from "./text.ts";

// Reads and extends TypeScript files that people have edited. It changes no line that is there.

const EXPORTS = [
  /^[ \t]*export\s+(?:async\s+)?(?:(?:function|const|let|var)[\s*]+)?([^\s(:=<]+)/gm,
  /^[ \t]*export\s*(?:const\s*)?\{([^}]*)/gm,
];
const BINDINGS = [
  /^(?:export\s+)?(?:default\s+)?(?:async\s+)?(?:function|const|let|var|class|type)[\s*]+([^\s(:=<]+)/gm,
  /^import\s([^"']*)/gm,
];

/**
 * Whether the file may export the name. In doubt, as after `export *`, the answer is yes, since an added stub would
 * hide the user's function.
 */
export const mayExport = (source: string, name: string): boolean =>
  /^[ \t]*export\s*\*\s*from/m.test(source) ||
  isCaptured(name, source, EXPORTS) ||
  source.includes(`as ${quote(name)}`);

/** Whether a name is taken at the top of the file. */
export const binds = (source: string, name: string): boolean => isCaptured(name, source, BINDINGS);

/** The import goes below the comments at the top, which may be directives, unless they describe a function. */
export function appended(source: string, imports: string, functions: string): string {
  const at = /^import[\s{]/m.exec(source)?.index ?? /^(?:(?:\/\/|#!).*\r?\n)*/.exec(source)?.[0].length;
  const gap = source.endsWith("\n") ? "\n" : "\n\n";
  const [head, tail] = [imports && `${imports}\n`, `${gap}${functions}\n`].map((text) =>
    withLineEndsOf(source, text),
  );
  return source.slice(0, at) + head + source.slice(at) + tail;
}
