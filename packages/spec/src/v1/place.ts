import type { Diagnostic, Location } from "../diagnostics.ts";
import type { Document } from "../document.ts";
import type { DocumentPath, Focus } from "../locator.ts";

type Source = Omit<Document, "value">;

/** What the places of one file share. Paths are held as JSON. */
interface Notes {
  source: Source;
  diagnostics: Diagnostic[];
  /** How the keys that were read as others are written. */
  slips: Map<string, string>;
  /** The values that were refused, and every path on the way to one. */
  dropped: Set<string>;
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

/** A spot in a file, which problems can be reported at. */
export class Place {
  readonly #notes: Notes;
  readonly #above: Place | undefined;
  readonly #steps: DocumentPath;

  private constructor(notes: Notes, steps: DocumentPath, above?: Place) {
    this.#notes = notes;
    this.#steps = steps;
    this.#above = above;
  }

  /** Built on demand, since most places are never reported at. */
  get #path(): DocumentPath {
    return this.#above ? [...this.#above.#path, ...this.#steps] : this.#steps;
  }

  static top(source: Source, diagnostics: Diagnostic[]): Place {
    return new Place(
      { source, diagnostics, slips: new Map(), dropped: new Set(), aboveDropped: new Set() },
      [],
    );
  }

  get file(): string {
    return this.#notes.source.file;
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
    return this.#notes.source.spelling(this.#writtenPath());
  }

  /** Whether this value, or a part of it, was refused. What then seems to be missing may only be that. */
  get damaged(): boolean {
    const { dropped, aboveDropped } = this.#notes;
    if (dropped.size === 0) return false;
    return aboveDropped.has(JSON.stringify(this.#path)) || this.#way().some((path) => dropped.has(path));
  }

  at(...steps: DocumentPath): Place {
    return new Place(this.#notes, steps, this);
  }

  error(code: string, message: string, focus?: Focus, related: readonly Related[] = []): void {
    this.#report({ code, severity: "error", message }, focus, related);
  }

  warning(code: string, message: string, focus?: Focus, related: readonly Related[] = []): void {
    this.#report({ code, severity: "warning", message }, focus, related);
  }

  /** Notes that the value here was refused. */
  drop(): void {
    this.#notes.dropped.add(JSON.stringify(this.#path));
    for (const path of this.#way()) this.#notes.aboveDropped.add(path);
  }

  /** Notes that the key here is misspelt, so that problems below it can still be found in the file. */
  writtenAs(key: string): void {
    this.#notes.slips.set(JSON.stringify(this.#path), key);
  }

  /** The keys of the mapping here as the file orders them. An object would put `1` and `2` first. */
  keysInOrder(mapping: object): string[] {
    const keys = Object.keys(mapping);
    if (!keys.some((key) => /^\d+$/.test(key))) return keys;
    const path = this.#writtenPath();
    return keys
      .map((key) => ({ key, ...this.#notes.source.locate([...path, key], { key: true }) }))
      .sort((a, b) => a.line - b.line || a.column - b.column)
      .map(({ key }) => key);
  }

  #report(
    finding: Pick<Diagnostic, "code" | "severity" | "message">,
    focus: Focus | undefined,
    others: readonly Related[],
  ): void {
    const related = others.map((other) => ({ message: other.message, ...other.place.locate(other.focus) }));
    this.#notes.diagnostics.push({
      ...finding,
      ...this.locate(focus),
      ...(related.length > 0 && { related }),
    });
  }

  locate(focus: Focus | undefined): Location {
    return this.#notes.source.locate(this.#writtenPath(), focus);
  }

  #way(): string[] {
    return this.#path.map((_, depth, path) => JSON.stringify(path.slice(0, depth + 1)));
  }

  #writtenPath(): DocumentPath {
    const { slips } = this.#notes;
    const steps = this.#path;
    if (slips.size === 0) return steps;
    return this.#way().map((path, depth) => slips.get(path) ?? (steps[depth] as string | number));
  }
}
