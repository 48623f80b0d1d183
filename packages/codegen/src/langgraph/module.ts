import { GENERATED_MARK } from "../file.ts";
import { BUILT_INS } from "./reserved.ts";
import { bracketed, docstring, type Identifiers, identifiers } from "./syntax.ts";

/** A name in a module of the project, which is given by its dotted path. */
export interface Export {
  module: string;
  name: string;
}

export const GENERATED = `# ${GENERATED_MARK}. Change the graph's file, not this one.`;
const STANDARD = ["collections.abc", "datetime", "operator", "typing"];

/** One Python file while it is being written. An import never hides a name that the file defines. */
export class PythonModule {
  readonly #path: string;
  readonly #names: Identifiers;
  readonly #aliases = new Map<string, string>();
  /** The standard library, other packages and the project, each by module. */
  readonly #groups = [0, 1, 2].map(() => new Map<string, string[]>());
  readonly blocks: string[] = [];

  constructor(path: string, defined: Iterable<string> = []) {
    this.#path = path;
    this.#names = identifiers([...BUILT_INS, ...defined]);
  }

  /** Imports from a library, and gives the name to use. */
  library(module: string, name: string): string {
    return this.#import({ module, name }, STANDARD.includes(module) ? 0 : 1);
  }

  /** Imports from the project, and gives the name to use. */
  use(symbol: Export, alias?: string): string {
    return symbol.module === this.#path ? symbol.name : this.#import(symbol, 2, alias);
  }

  /** A name for a variable of the file's own. It is the same each time that it is asked for. */
  variable(wanted: string): string {
    const name = this.#aliases.get(wanted) ?? this.#names.claim(wanted);
    this.#aliases.set(wanted, name);
    return name;
  }

  /** Import statements, in their groups. */
  imports(): string[][] {
    return this.#groups.map((group) =>
      [...group.keys()].sort().map((module) => {
        const names = (group.get(module) as string[]).toSorted();
        const lines = bracketed(`from ${module} import (`, names, ")");
        return lines.includes("\n") ? lines : `from ${module} import ${names.join(", ")}`;
      }),
    );
  }

  render(description: string, comment?: string): string {
    const head = [comment, docstring(description)].filter(Boolean).join("\n");
    const imports = this.imports().flatMap((group) => (group.length > 0 ? group.join("\n") : []));
    const gap = /^(@|def |async def |class )/.test(this.blocks[0] ?? "") ? "\n\n\n" : "\n\n";
    return `${[head, ...imports].join("\n\n")}${gap}${this.blocks.join("\n\n\n")}`.replace(/\n*$/, "\n");
  }

  #import({ module, name }: Export, rank: number, wanted = name): string {
    const key = `${module} ${name}`;
    const known = this.#aliases.get(key);
    if (known) return known;
    const alias = this.#names.claim(wanted);
    this.#aliases.set(key, alias);
    const group = this.#groups[rank] as Map<string, string[]>;
    const entry = alias === name ? name : `${name} as ${alias}`;
    group.set(module, [...(group.get(module) ?? []), entry]);
    return alias;
  }
}
