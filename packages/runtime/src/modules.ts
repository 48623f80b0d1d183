import { didYouMean, GraphError, messageOf } from "@graph/spec/errors";
import { getOwn } from "@graph/spec/json";
import type { CodeRef } from "@graph/spec/plan";
import { type ImportedCode, isInline } from "./code.ts";
import type { Platform } from "./platform/platform.ts";
import { isTool } from "./tools/given.ts";

/** The exports that a plan's `run:` and `reduce:` keys name. Each is loaded once. */
export class Modules {
  readonly #loaded = new Map<CodeRef, unknown>();
  readonly #imported: ImportedCode;

  constructor(imported: ImportedCode) {
    this.#imported = imported;
  }

  /** The export; or, until it is loaded, a promise of it. */
  get(reference: CodeRef, platform: Platform, dir = "."): unknown {
    return this.loaded(reference) ?? this.#load(reference, platform, dir);
  }

  loaded(reference: CodeRef): unknown {
    return this.#loaded.get(reference) ?? this.#imported.export(reference);
  }

  async #load(reference: CodeRef, platform: Platform, dir: string): Promise<unknown> {
    const { module: path, name } = reference;
    if (isInline(reference)) throw this.#imported.missing(name);
    const module = await platform.importModule(platform.resolve(dir, path)).catch((error: unknown) => {
      throw GraphError.is(error)
        ? error
        : new GraphError("invalid-module", `Cannot load "${path}": ${messageOf(error)}`);
    });
    // Outside a package with "type": "module", a file is CommonJS, whose exports arrive under `default`.
    const exported: Record<string, unknown> = {
      ...module,
      ...(typeof module.default === "object" && module.default),
    };
    const found = getOwn(exported, name);
    if (typeof found !== "function" && !isTool(found)) {
      const functions = Object.keys(exported).filter((key) => typeof exported[key] === "function");
      throw new GraphError(
        "invalid-module",
        `"${path}" does not export a function "${name}".${didYouMean(name, functions)}`,
      );
    }
    this.#loaded.set(reference, found);
    return found;
  }
}
