import type { Diagnostic, Location } from "../diagnostics.ts";
import type { Document } from "../document.ts";
import type { DocumentPath, Focus } from "../locator.ts";

type Source = Omit<Document, "value">;

/** What all the places of one file share. A path that is a key here is written as JSON. */
interface FileState {
  source: Source;
  diagnostics: Diagnostic[];
  /** For each misspelt key that was read as the one that was meant, how the file spells it. */
  misspellings: Map<string, string>;
  /** The paths of the values that were reported as invalid and left out. */
  dropped: Set<string>;
  /** Those paths, and the paths of all the values around them. */
  aboveDropped: Set<string>;
}

/** A place, and the part of it to point at. */
export interface Spot {
  place: Place;
  focus?: Focus;
}

/** Another place that a problem involves. */
export interface Related extends Spot {
  message: string;
}

/** A value in a file, by its path. Problems are reported through it, and it finds their line and column. */
export class Place {
  readonly #file: FileState;
  readonly #above: Place | undefined;
  readonly #steps: DocumentPath;

  private constructor(file: FileState, steps: DocumentPath, above?: Place) {
    this.#file = file;
    this.#steps = steps;
    this.#above = above;
  }

  /** Built on demand, since most places are never reported at. */
  get #path(): DocumentPath {
    return this.#above ? [...this.#above.#path, ...this.#steps] : this.#steps;
  }

  static top(source: Source, diagnostics: Diagnostic[]): Place {
    return new Place(
      { source, diagnostics, misspellings: new Map(), dropped: new Set(), aboveDropped: new Set() },
      [],
    );
  }

  get file(): string {
    return this.#file.source.file;
  }

  /** The key that leads here, for messages. */
  get name(): string {
    return String(this.#path.findLast((step) => typeof step === "string") ?? "graph");
  }

  get inList(): boolean {
    return typeof this.#path.at(-1) === "number";
  }

  /** The number or boolean here, as it is written. */
  get spelling(): string | undefined {
    return this.#file.source.spelling(this.#writtenPath());
  }

  /**
   * Whether this value, a part of it or a value around it was dropped as invalid. A later check asks this before it
   * reports something as missing, so that one mistake gets one message.
   */
  get damaged(): boolean {
    const { dropped, aboveDropped } = this.#file;
    if (dropped.size === 0) return false;
    return (
      aboveDropped.has(JSON.stringify(this.#path)) || this.#pathsToHere().some((path) => dropped.has(path))
    );
  }

  at(...steps: DocumentPath): Place {
    return new Place(this.#file, steps, this);
  }

  error(code: string, message: string, focus?: Focus, related: readonly Related[] = []): void {
    this.#report({ code, severity: "error", message }, focus, related);
  }

  warning(code: string, message: string, focus?: Focus, related: readonly Related[] = []): void {
    this.#report({ code, severity: "warning", message }, focus, related);
  }

  /** Records that the value here is invalid and was left out. */
  drop(): void {
    this.#file.dropped.add(JSON.stringify(this.#path));
    for (const path of this.#pathsToHere()) this.#file.aboveDropped.add(path);
  }

  /** Records that the key here is misspelt, so that problems below it can still be found in the file. */
  writtenAs(key: string): void {
    this.#file.misspellings.set(JSON.stringify(this.#path), key);
  }

  /** The keys of the mapping here as the file orders them. An object would put `1` and `2` first. */
  keysInOrder(mapping: object): string[] {
    const keys = Object.keys(mapping);
    if (!keys.some((key) => /^\d+$/.test(key))) return keys;
    const path = this.#writtenPath();
    return keys
      .map((key) => ({ key, ...this.#file.source.locate([...path, key], { key: true }) }))
      .sort((a, b) => a.line - b.line || a.column - b.column)
      .map(({ key }) => key);
  }

  #report(
    finding: Pick<Diagnostic, "code" | "severity" | "message">,
    focus: Focus | undefined,
    others: readonly Related[],
  ): void {
    const related = others.map((other) => ({ message: other.message, ...other.place.locate(other.focus) }));
    this.#file.diagnostics.push({
      ...finding,
      ...this.locate(focus),
      ...(related.length > 0 && { related }),
    });
  }

  locate(focus: Focus | undefined): Location {
    return this.#file.source.locate(this.#writtenPath(), focus);
  }

  #pathsToHere(): string[] {
    return this.#path.map((_, depth, path) => JSON.stringify(path.slice(0, depth + 1)));
  }

  /** The path as the file spells it. */
  #writtenPath(): DocumentPath {
    const { misspellings } = this.#file;
    const steps = this.#path;
    if (misspellings.size === 0) return steps;
    return this.#pathsToHere().map(
      (path, depth) => misspellings.get(path) ?? (steps[depth] as string | number),
    );
  }
}
