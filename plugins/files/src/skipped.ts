import { GraphError } from "@graph/runtime";
import { messageOf } from "@graph/spec/errors";
import type { Root } from "./root.ts";
import { fileError } from "./text.ts";
import type { WalkOptions } from "./walk.ts";

/** What a listing or a search did not cover. */
export interface Gaps {
  skipped?: { path: string; reason: string }[];
  /** How many more there were than `skipped` names. */
  more_skipped?: number;
}

/** It names up to `most` for each reason, so that a folder of pictures does not crowd out the one text file. */
export class Skipped {
  readonly gaps: Gaps = {};
  readonly #root: Root;
  readonly #most: number;
  readonly #counts = new Map<string, number>();

  constructor(root: Root, most: number) {
    this.#root = root;
    this.#most = most;
  }

  add(path: string, reason: string): void {
    const count = (this.#counts.get(reason) ?? 0) + 1;
    this.#counts.set(reason, count);
    if (count > this.#most) this.gaps.more_skipped = (this.gaps.more_skipped ?? 0) + 1;
    else {
      this.gaps.skipped ??= [];
      this.gaps.skipped.push({ path: this.#root.nameOf(path), reason });
    }
  }

  /** Throws an error that is not about the file. */
  failed(path: string, error: unknown): void {
    const name = this.#root.nameOf(path);
    const explained = fileError(error, name);
    if (!GraphError.is(explained)) throw error;
    this.add(path, messageOf(explained).replace(`"${name}"`, "It").replace("The PDF It", "The PDF"));
  }

  /** For a walk, which tells of what it leaves out. */
  get listeners(): Pick<WalkOptions, "onError" | "onLeftOut"> {
    return {
      onError: (path, error) => this.failed(path, error),
      onLeftOut: (path, { name }) =>
        this.add(path, name.startsWith(".") ? "It is hidden." : "It holds packages. Give it as the path."),
    };
  }
}
