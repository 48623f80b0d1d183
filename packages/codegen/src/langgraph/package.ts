import { DEVICES } from "./reserved.ts";
import { type Identifiers, identifiers } from "./syntax.ts";

/** Well under the 255 bytes that a file's name may have, in any script. */
const LONGEST_NAME = 60;

/** A Python package. What is in it gets names that differ also on a file system that ignores case. */
export class PythonPackage {
  /** From the output folder: empty, or with a slash at its end. */
  readonly path: string;
  /** What its modules' dotted paths start with: empty, or with a dot at its end. */
  readonly prefix: string;
  readonly #names: Identifiers;
  readonly #folders = new Map<string, PythonPackage>();
  readonly #modules = new Map<string, string>();

  constructor(path: string, prefix: string, reserved: readonly string[] = []) {
    this.path = path;
    this.prefix = prefix;
    this.#names = identifiers([...DEVICES, ...reserved], true);
  }

  /** The same `key` gives the same package. */
  folder(name: string, key = name): PythonPackage {
    let folder = this.#folders.get(key);
    if (!folder) {
      const safe = this.#claim(name);
      folder = new PythonPackage(`${this.path}${safe}/`, `${this.prefix}${safe}.`);
      this.#folders.set(key, folder);
    }
    return folder;
  }

  /** The same `key` gives the same module. */
  module(name: string, key = name): ModuleLocation {
    const safe = this.#modules.get(key) ?? this.#claim(name);
    this.#modules.set(key, safe);
    return { path: `${this.path}${safe}.py`, module: this.prefix + safe };
  }

  get init(): ModuleLocation {
    return { path: `${this.path}__init__.py`, module: this.prefix.slice(0, -1) };
  }

  /** This package and all below it. */
  all(): PythonPackage[] {
    return [this, ...[...this.#folders.values()].flatMap((folder) => folder.all())];
  }

  #claim(name: string): string {
    return this.#names.claim([...name].slice(0, LONGEST_NAME).join(""));
  }
}

/** A module's file, and its dotted path. */
export interface ModuleLocation {
  path: string;
  module: string;
}
