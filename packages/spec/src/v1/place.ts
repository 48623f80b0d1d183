import type { Diagnostic } from "../diagnostics.ts";
import type { Document, DocumentPath, Focus } from "../document.ts";

/** A spot in a file, which problems can be reported at. */
export class Place {
  readonly #document: Pick<Document, "file" | "locate">;
  readonly #diagnostics: Diagnostic[];
  readonly #path: DocumentPath;

  constructor(
    document: Pick<Document, "file" | "locate">,
    diagnostics: Diagnostic[],
    path: DocumentPath = [],
  ) {
    this.#document = document;
    this.#diagnostics = diagnostics;
    this.#path = path;
  }

  get file(): string {
    return this.#document.file;
  }

  /** The key that leads here, for messages. */
  get name(): string {
    return String(this.#path.findLast((step) => typeof step === "string") ?? "graph");
  }

  at(...steps: DocumentPath): Place {
    return new Place(this.#document, this.#diagnostics, [...this.#path, ...steps]);
  }

  error(code: string, message: string, focus?: Focus): void {
    this.#diagnostics.push({ code, severity: "error", message, ...this.#document.locate(this.#path, focus) });
  }

  warning(code: string, message: string, focus?: Focus): void {
    this.#diagnostics.push({
      code,
      severity: "warning",
      message,
      ...this.#document.locate(this.#path, focus),
    });
  }

  /** The keys of the mapping here as the file orders them. An object would put `1` and `2` first. */
  keysInOrder(mapping: object): string[] {
    const keys = Object.keys(mapping);
    if (!keys.some((key) => /^\d+$/.test(key))) return keys;
    return keys
      .map((key) => ({ key, ...this.#document.locate([...this.#path, key], { key: true }) }))
      .sort((a, b) => a.line - b.line || a.column - b.column)
      .map(({ key }) => key);
  }
}
