import { type Document, InvalidGraphError } from "@graph/spec";

type Path = readonly (string | number)[];

/** How a conversion differs from its original: what is listed as not kept, and what forbids it. */
export class Differences {
  /** The nodes that each sentence is about. */
  readonly #listed = new Map<string, Set<string>>();
  readonly #refused = new Map<string, Path>();

  /** Without nodes, the sentence is about the whole graph. */
  list(sentence: string, ...nodes: string[]): void {
    const known = this.#listed.get(sentence) ?? new Set();
    for (const node of nodes) known.add(node);
    this.#listed.set(sentence, known);
  }

  /** The conversion could run an effect that the original does not. `message` says why, and what to do. */
  refuse(path: Path, message: string): void {
    this.#refused.set(message, path);
  }

  /** Each sentence once, after the nodes that it is about. Throws if anything was refused. */
  lost(document: Document): string[] {
    if (this.#refused.size > 0) {
      throw new InvalidGraphError(
        Array.from(this.#refused, ([message, path]) => ({
          code: "unsafe-conversion",
          severity: "error",
          message,
          ...document.locate(path, { key: true }),
        })),
      );
    }
    return Array.from(this.#listed, ([sentence, nodes]) =>
      nodes.size === 0 ? sentence : `${Array.from(nodes, (node) => `"${node}"`).join(", ")}: ${sentence}`,
    );
  }
}
