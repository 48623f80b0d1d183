import { relative, resolve, sep } from "node:path";

export const isUrl = (source: string): boolean => /^https?:\/\//i.test(source);

/** What an index calls a source: its URL, or its path from `dir` with forward slashes. */
export function nameOf(source: string, dir: string): string {
  if (!isUrl(source)) return relative(dir, resolve(dir, source)).split(sep).join("/") || ".";
  if (!URL.canParse(source)) return source;
  return Object.assign(new URL(source), { hash: "", username: "", password: "" }).href;
}

/** Some files, folders and URLs, by name, and all that an ingest would find in them. */
export class Scope {
  readonly #paths: Set<string>;
  readonly #dir: string;

  constructor(names: readonly string[], dir: string) {
    this.#paths = new Set(names.map((name) => (isUrl(name) ? name : resolve(dir, name))));
    this.#dir = dir;
  }

  has(name: string): boolean {
    return this.rootOf(name) !== undefined;
  }

  /** The URL or absolute path through which `name` is found. */
  rootOf(name: string): string | undefined {
    if (isUrl(name)) return this.#paths.has(name) ? name : undefined;
    for (let path = resolve(this.#dir, name); ; path = resolve(path, "..")) {
      if (this.#paths.has(path)) return path;
      // A folder does not bring its hidden files with it.
      const last = path.slice(path.lastIndexOf(sep) + 1);
      if (last === "" || last.startsWith(".") || last === "node_modules") return undefined;
    }
  }
}
