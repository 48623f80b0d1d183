import type { CheckResult, Diagnostic } from "@graph/spec";
import { type Json, mapValues, toJson } from "@graph/spec/json";
import { type GraphCode, INLINE, type InlineCheck } from "../code.ts";
import type { Platform } from "../platform/platform.ts";
import { asFile, type Outside } from "./as-file.ts";
import type { DefinedGraph } from "./defined.ts";
import { type KeyPath, pathsByLine, placeOf, textOf } from "./key-lines.ts";
import { misplaced } from "./misplaced.ts";
import { signatureOf } from "./own-check.ts";

type Location = Pick<Diagnostic, "file" | "line" | "column" | "sourceLine" | "length" | "key">;

/** A definition, standing in for a file. */
interface StandIn {
  graph: DefinedGraph;
  path: KeyPath;
  dir: string;
  /** Where a key is written. */
  locate(path: KeyPath): Location;
  value?: Json;
  paths?: KeyPath[];
}

export const baseName = (file: string): string => file.replace(/^.*[/\\]/, "");
export const folderOf = (file: string): string => file.replace(/[^/\\]*$/, "") || ".";

export const moduleOf = ({ url }: DefinedGraph, platform: Platform): string | undefined =>
  url?.startsWith("file:") ? platform.pathOf(new URL(url)) : undefined;

/** The definitions that one check meets. The checker gets each as a file, and what no file can hold is kept here. */
export class StandIns {
  readonly #platform: Platform;
  readonly #functions: Record<string, unknown> = {};
  readonly #checks: Record<string, InlineCheck> = {};
  readonly #problems: Diagnostic[] = [];
  readonly #byName = new Map<string, StandIn>();
  readonly #modules = new Set<string>();
  readonly inline: NonNullable<GraphCode["inline"]> = { functions: this.#functions, checks: this.#checks };

  constructor(platform: Platform) {
    this.#platform = platform;
  }

  add(name: string, standIn: StandIn): string {
    this.#byName.set(name, standIn);
    return textOf(this.#write(standIn));
  }

  /** Undefined unless the path is that of a stand-in. */
  read(path: string): string | undefined {
    const name = baseName(path);
    const standIn = this.#byName.get(name);
    return standIn ? textOf(this.#write(standIn)) : name === INLINE ? "" : undefined;
  }

  /** The graph of a `*.graph.ts`. `included` is its path from the root graph, unless it is the root. */
  addModule(graph: DefinedGraph, file: string, included?: string, locate?: StandIn["locate"]): Json {
    const path = included === undefined ? [] : [included];
    if (included !== undefined) this.#modules.add(included);
    const start = { file, line: 1, column: 1, sourceLine: "", length: 0 };
    const within = (keys: KeyPath): Location => locate?.(keys.slice(path.length)) ?? start;
    return this.#write({ graph, path, dir: this.#platform.resolve(folderOf(file)), locate: within });
  }

  /** Takes the code of every child, as a check would. */
  readAll(): void {
    for (const standIn of this.#byName.values()) this.#write(standIn);
  }

  /** What a check found, placed in the definitions and with their code. */
  finish({ plan, diagnostics, ...rest }: CheckResult): CheckResult & { code?: GraphCode } {
    if (this.#problems.length > 0) return { diagnostics: this.#problems };
    const placed = diagnostics.map((each) => ({
      ...this.#relocated(each),
      ...(each.related && { related: each.related.map((note) => this.#relocated(note)) }),
    }));
    if (!plan) return { diagnostics: placed };
    const graphModules = this.#modules.size > 0 && { graphModules: [...this.#modules] };
    const checks = mapValues(this.#checks, ({ signature }) => signature as string);
    return {
      ...rest,
      plan: { ...plan, ...graphModules, ...(Object.keys(checks).length > 0 && { checks }) },
      diagnostics: placed,
      code: { inline: this.inline },
    };
  }

  #write(standIn: StandIn): Json {
    const outside: Outside = {
      code: (key, code) => Object.assign(this.#functions, { [key]: code }),
      check: (path, check, declared) => {
        this.#checks[placeOf(path)] = Object.assign(check, { signature: signatureOf(declared) });
      },
      child: (graph, path) => {
        const own = moduleOf(graph, this.#platform);
        const dir = own === undefined ? standIn.dir : folderOf(own);
        const key = `(${encodeURIComponent(placeOf(path))})`;
        this.#byName.set(key, { graph, path, dir, locate: standIn.locate });
        return own === undefined ? key : this.#platform.resolve(dir, key);
      },
      problem: (message, path) =>
        this.#problems.push({ code: "type-mismatch", severity: "error", message, ...standIn.locate(path) }),
    };
    const { graph, path } = standIn;
    const file = asFile(graph, path, outside);
    try {
      standIn.value = toJson(file, path.length > 0 ? placeOf(path) : "The graph");
    } catch (error) {
      const found = [...misplaced(file, path)];
      if (found.length === 0) throw error;
      for (const [message, at] of found) outside.problem(message, at);
      standIn.value = { graph: 1 };
    }
    return standIn.value;
  }

  #relocated<Place extends Location>(place: Place): Place {
    const standIn = this.#byName.get(baseName(place.file));
    if (standIn?.value === undefined) return place;
    standIn.paths ??= pathsByLine(standIn.value, standIn.path);
    return { ...place, ...standIn.locate(standIn.paths[place.line - 1] ?? standIn.path) };
  }
}
