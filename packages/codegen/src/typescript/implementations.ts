import { dirname, join, relative } from "pathe";
import { staysInside } from "../file-paths.ts";
import { camelCase, fileName, Names } from "../names.ts";
import type { TargetInput } from "../target.ts";
import { FOLDERS, type Need } from "./inventory.ts";

/** Keywords, and globals that a linter does not let a function hide. An export `then` would make a module a promise. */
export const RESERVED = new Set(
  `arguments await break case catch class const constructor continue debugger decodeURI decodeURIComponent default
  delete do else encodeURI encodeURIComponent enum escape eval export exports extends false finally for function
  globalThis hasOwnProperty if implements import in instanceof interface isFinite isNaN isPrototypeOf let module new
  null package parseFloat parseInt private propertyIsEnumerable protected public require return static super switch
  then this throw toLocaleString toString true try typeof undefined unescape valueOf var void while with yield`.split(
    /\s+/,
  ),
);

/** One export of one hand-written file. Several nodes may name the same one. */
export interface Implementation {
  /** From the output folder. */
  file: string;
  exported: string;
  /** The compiler writes the file as a stub if it does not exist. */
  isStub: boolean;
  needs: [Need, ...Need[]];
}

export function functionName(name: string): string {
  const wanted = camelCase(name);
  return RESERVED.has(wanted) ? `${wanted}Handler` : wanted;
}

/**
 * Finds each function, or chooses a file for its stub. That is the file that the graph names if it is inside the
 * output folder, and otherwise one in the graph's own folder there. Writing the stubs does not change the answer.
 */
export async function findImplementations(
  needs: readonly Need[],
  { existing, options }: TargetInput,
): Promise<Implementation[]> {
  const { file: source, out = "." } = options;
  const fileOf = (module: string): string => relative(out, join(dirname(source), module));
  const named = [...new Set(needs.flatMap(({ ref }) => (ref ? fileOf(ref.module) : [])))];
  const stems = new Names(
    named.map((file) => file.replace(/\.ts$/, "")),
    { separator: "-", ignoresCase: true },
  );
  const present = new Set<string>();
  for (const file of named) if ((await existing(file)) !== undefined) present.add(file);

  const placed = new Map<string | Need, Implementation>();
  for (const need of needs) {
    const { ref, folder, kind, name, parts } = need;
    const identity = ref ? `${ref.module}#${ref.name}` : need;
    let found = placed.get(identity);
    if (found) found.needs.push(need);
    else {
      const file = ref && fileOf(ref.module);
      const fitsInside = file !== undefined && staysInside(file) && /\.m?ts$/.test(file);
      const isThere = file !== undefined && (fitsInside || present.has(file));
      found = {
        file: isThere ? file : `${stems.take(`${folder}/${FOLDERS[kind]}/${fileName(name)}`)}.ts`,
        exported: ref?.name ?? functionName(name),
        isStub: fitsInside || !isThere,
        needs: [need],
      };
      placed.set(identity, found);
    }
    for (const { files } of parts) if (!files.includes(found.file)) files.push(found.file);
  }
  return [...placed.values()];
}
