import { realpathSync, statSync } from "node:fs";
import { lstat, realpath } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { GraphError } from "@graph/runtime";
import { SIDE_FILE } from "./lock.ts";

// Never opened: what a tool reads goes to the model and into the journal, and a write to `.git` can plant a hook.
const PRIVATE_NAME = /^\.(env(\.(?!example$).+)?|git|graph)$/i;

function holds(folder: string, path: string): boolean {
  const rest = relative(folder, path);
  return rest !== ".." && !rest.startsWith(`..${sep}`) && !isAbsolute(rest);
}

/** A folder, and the one way to turn a name from outside into a path within it. */
export class Root {
  readonly #given: string;
  readonly #real: string;
  readonly #opensHidden: boolean;

  constructor(path: string, opensHidden: boolean) {
    if (!statSync(path, { throwIfNoEntry: false })?.isDirectory())
      throw new GraphError(
        "invalid-config",
        `The root of the files plugin, ${path}, is not a folder. Create it.`,
      );
    this.#given = path;
    this.#opensHidden = opensHidden;
    this.#real = realpathSync.native(path);
  }

  /** The path with every link resolved. It need not exist. */
  async locate(name: string): Promise<string> {
    if (name.includes("\0")) throw new GraphError("invalid-arguments", "A path cannot hold a NUL character.");
    const outside = new GraphError(
      "outside-root",
      `"${name}" leads outside the folder that these tools may use. Give a path within it.`,
    );
    let existing = resolve(this.#real, name);
    // Checked before the disk is asked, so that an error tells nothing of what lies outside.
    if (!holds(this.#real, existing) && !holds(this.#given, existing)) throw outside;

    const missing: string[] = [];
    while (existing !== dirname(existing) && !(await lstat(existing).catch(() => undefined))) {
      missing.unshift(basename(existing));
      existing = dirname(existing);
    }
    // What is there but cannot be resolved is a link to nothing, and a write would create its target.
    const real = await realpath(existing).catch(() => {
      throw new GraphError("broken-link", `"${name}" goes through a link that leads nowhere.`);
    });
    if (!holds(this.#real, real)) throw outside;
    const path = join(real, ...missing);
    const parts = this.nameOf(path).split("/");
    if (parts.some((part) => PRIVATE_NAME.test(part) || SIDE_FILE.test(part)))
      throw new GraphError(
        "private-file",
        `"${name}" may hold secrets: these tools do not open .env files, .git or .graph. Use another file.`,
      );
    if (!this.#opensHidden && parts.some((part) => /^\../s.test(part)))
      throw new GraphError(
        "private-file",
        `"${name}" is hidden, and may hold secrets. These tools open it only with "hidden: true" in their config.`,
      );
    return path;
  }

  /** The path from the root, with forward slashes on every system. */
  nameOf(path: string): string {
    return relative(this.#real, path).split(sep).join("/") || ".";
  }
}
