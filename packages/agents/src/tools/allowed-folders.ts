import { existsSync } from "node:fs";
import { relative, resolve, sep } from "node:path";
import { type Files, openFiles } from "@graph/plugin-files";
import { realPath } from "@graph/runtime/internal";
import { GraphError } from "@graph/spec/errors";
import { type Agent, foldersOf } from "../config/agent.ts";

/** The folders that an agent's built-in tools keep to. Paths start from the leader's folder. */
export class AllowedFolders {
  readonly roots: string[];
  readonly #dir: string;
  readonly #maxChars: number;

  constructor(agent: Agent, dir: string) {
    this.roots = [...foldersOf(agent), ...agent.allow_paths];
    this.#dir = dir;
    this.#maxChars = agent.tool_output_limit;
  }

  /** As a model should write it. */
  nameOf(path: string): string {
    const name = relative(this.#dir, path);
    return name.startsWith("..") ? path : name || ".";
  }

  get advice(): string {
    return `You may use these folders: ${this.roots.map((root) => this.nameOf(root)).join(", ") || "none"}.`;
  }

  /** The files plugin for the widest folder in which the path is not hidden. Links that leave it are refused. */
  async open(given: string): Promise<{ files: Files; path: string }> {
    const path = realPath(resolve(this.#dir, given));
    const isHiddenIn = (root: string): number =>
      Number(
        relative(root, path)
          .split(sep)
          .some((part) => part.startsWith(".")),
      );
    const [root] = this.roots
      .filter((each) => (path + sep).startsWith(each.endsWith(sep) ? each : each + sep) && existsSync(each))
      .sort((a, b) => isHiddenIn(a) - isHiddenIn(b) || a.length - b.length);
    if (root === undefined)
      throw new GraphError("outside-root", `"${given}" is out of reach. ${this.advice}`);
    if (isHiddenIn(root))
      throw new GraphError("private-file", `"${given}" is hidden, and may hold secrets. ${this.advice}`);
    const files = openFiles({ root, max_chars: this.#maxChars });
    await files.locate(path);
    return { files, path };
  }

  async read(given: string): Promise<string> {
    const { files, path } = await this.open(given);
    const { text, next_offset: end } = await files.read({ path });
    return end === undefined ? text : `${text}\n[The file goes on after ${end} characters.]`;
  }
}
