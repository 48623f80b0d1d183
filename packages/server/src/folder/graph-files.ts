import { dirname } from "node:path";
import type { Format, Graph, MockScript } from "@graph/runtime";
import { withScriptFiles } from "@graph/runtime/internal";
import { type Diagnostic, formatDiagnostic } from "@graph/spec";
import { GraphError, messageOf } from "@graph/spec/errors";
import { readDocument } from "@graph/spec/internal";
import { plainText } from "@graph/spec/internal/text";
import { isObject, type Json } from "@graph/spec/json";
import { secretNamesOf } from "@graph/spec/plan";
import { HttpError } from "../http/errors.ts";
import type { FileList, FileRow } from "../routes/types.ts";
import { type Folder, revisionOf } from "./folder.ts";
import { detect, type Inspection, inspect } from "./inspect.ts";

/** In the order in which they claim an id. Loop Designer's comes first, since its API has no other way to name a file. */
const ENDINGS = [".json", ".graph.yaml", ".graph.yml", ".graph.json", ".yaml", ".yml", ".graph.ts"];
export const ENDING = /(\.graph)?\.(ya?ml|json)$|\.graph\.ts$/;
const MOCK_ENDINGS = [".mock.json", ".mock.yaml", ".mock.yml"];
const SURELY_GRAPH = /\.graph\.\w+$/;
/** Other programs act on these, and a format that ignores unknown keys would let anything into them. */
const RESERVED = /(^|\/)(package(-lock)?|[tj]sconfig.*|_meta)\.json$|\.(test|eval|mock)\.\w+$/i;

export const isGraphName = (path: string): boolean => ENDING.test(path) && !RESERVED.test(path);

export function validGraph({ graph, diagnostics }: Inspection): Graph {
  if (graph) return graph;
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  throw new HttpError("invalid-graph", errors.map((each) => formatDiagnostic(each)).join("\n"), {
    diagnostics,
  });
}

interface Cached {
  stamps: Map<string, string>;
  inspection: Promise<Inspection | undefined>;
}

/**
 * The graphs in the folder as they are now. Each is checked again only when it or a file that it read has changed.
 * Only `open` and `get` run a graph in TypeScript, so a listing runs no code.
 */
export class GraphFiles {
  readonly folder: Folder;
  readonly formats: readonly Format[];
  readonly #cache = new Map<string, Cached>();
  readonly #hookSecrets = new Set<string>();
  #firstListing: Promise<unknown> | undefined;

  constructor(folder: Folder, formats: readonly Format[]) {
    this.folder = folder;
    this.formats = formats;
  }

  /** Undefined unless there is a graph at this path, valid or not. */
  async find(path: string): Promise<Inspection | undefined> {
    const { folder } = this;
    const stamp = isGraphName(path) && folder.accepts(path) ? folder.stamp(path) : "";
    const cached = this.#cache.get(path);
    if (stamp === "") return void this.#cache.delete(path);
    if (cached && [...cached.stamps].every(([file, was]) => folder.stamp(file) === was))
      return cached.inspection;
    const stamps = new Map([[path, stamp]]);
    const inspection = this.#inspect(path, stamps, false);
    this.#cache.set(path, { stamps, inspection });
    return inspection;
  }

  /** As `find`, for a caller who has asked for this very graph. */
  async open(path: string): Promise<Inspection | undefined> {
    const found = await this.find(path);
    // A file may have failed for what no stamp shows, such as a package that was not installed.
    if (!found || found.modules.size === 0 || found.graph) return found;
    const stamps = new Map([[path, this.folder.stamp(path)]]);
    // Kept only once it is done, so that a file which hangs holds up no listing.
    const loaded = await this.#inspect(path, stamps, true);
    this.#cache.set(path, { stamps, inspection: Promise.resolve(loaded) });
    return loaded;
  }

  async openById(id: string): Promise<Inspection | undefined> {
    const found = await this.byId(id);
    return found && this.open(found.path);
  }

  async get(path: string): Promise<Inspection> {
    const found = await this.open(this.folder.check(path));
    if (found) return found;
    // If it cannot be read, that is the better message.
    if (isGraphName(path)) this.folder.read(path);
    throw new GraphError("unknown-graph", `There is no graph file "${path}".`);
  }

  async byId(id: string): Promise<Inspection | undefined> {
    for (const ending of [...ENDINGS, ""]) {
      const found = await this.find(id + ending);
      if (found) return found;
    }
    return undefined;
  }

  async all(): Promise<Inspection[]> {
    const paths = new Set((await this.folder.files()).filter(isGraphName));
    for (const path of this.#cache.keys()) if (!paths.has(path)) this.#cache.delete(path);
    const found = await Promise.all([...paths].map((path) => this.find(path)));
    return found.filter((each) => each !== undefined);
  }

  /** The `secret_env` of each webhook that the folder has been seen to have. A secret outlives its trigger. */
  async hookSecrets(): Promise<ReadonlySet<string>> {
    // A folder that cannot be listed may still have a graph that can be run.
    this.#firstListing ??= this.all().catch(() => {});
    await this.#firstListing;
    return this.#hookSecrets;
  }

  async rows(): Promise<FileList["files"]> {
    const all = await this.all();
    const users = new Map(all.map(({ path }): [string, string[]] => [path, []]));
    for (const { path, references } of all) for (const file of references.keys()) users.get(file)?.push(path);
    return Promise.all(
      all.map(async (each) => ({ ...(await this.row(each)), usedBy: users.get(each.path) ?? [] })),
    );
  }

  async row(found: Inspection): Promise<Omit<FileRow, "usedBy">> {
    const { path, text, unreadable, format = "v1", value, graph, isUnchecked } = found;
    const diagnostics = isUnchecked ? [] : found.diagnostics;
    const stem = path.replace(ENDING, "");
    const { name, description, nodes } = isObject(value) ? value : {};
    const errors = diagnostics.filter(({ severity }) => severity === "error").length;
    return {
      path,
      id: (await this.byId(stem))?.path === path ? stem : path,
      format,
      name: graph?.plan.name ?? (typeof name === "string" ? name : stem),
      description: graph?.plan.description ?? (typeof description === "string" ? description : ""),
      valid: graph !== undefined || isUnchecked === true,
      ...(isUnchecked && { unchecked: true }),
      errors,
      warnings: diagnostics.length - errors,
      nodes: typeof nodes === "object" && nodes ? Object.keys(nodes).length : (graph?.plan.nodes.length ?? 0),
      unreadable,
      revision: (unreadable && this.folder.revision(path)) || revisionOf(text),
      mockFile: this.mockFile(path),
      updatedAt: this.folder.modifiedAt(path),
    };
  }

  /** The graph whose id a new file at this path would take. */
  async displacedBy(path: string): Promise<Inspection | undefined> {
    const stem = path.replace(ENDING, "");
    const holder = await this.byId(stem);
    const rank = (file: string): number => ENDINGS.indexOf(file.slice(stem.length));
    return holder && rank(path) < rank(holder.path) ? holder : undefined;
  }

  mockFile(path: string): string | null {
    const beside = MOCK_ENDINGS.map((ending) => path.replace(ENDING, ending));
    return (
      beside.find((file) => file !== path && this.folder.stamp(file) !== "" && this.folder.contains(file)) ??
      null
    );
  }

  mockScript(path: string, { plan }: Graph): MockScript | undefined {
    const file = this.mockFile(path);
    const text = plainText((file && this.folder.read(file)) ?? "");
    if (!file || !text.trim()) return undefined;
    const ofFormat = this.formats.find(({ name }) => name === plan.format)?.parseMock?.(text);
    if (ofFormat) return ofFormat as MockScript;
    const problems: Diagnostic[] = [];
    const script = readDocument(text, file, problems)?.document.value;
    const problem = problems.find(({ severity }) => severity === "error");
    if (problem) throw new GraphError("invalid-mock", formatDiagnostic(problem));
    if (script === undefined || script === null) return undefined;
    return withScriptFiles(script as Json, dirname(this.folder.absolute(file)), (named) => {
      if (this.folder.contains(named)) return;
      throw new GraphError(
        "invalid-mock",
        `"${file}" has a $file that is hidden, or outside the served folder. Put it beside the script.`,
      );
    }) as MockScript;
  }

  async #inspect(path: string, stamps: Cached["stamps"], mayLoad: boolean): Promise<Inspection | undefined> {
    const { folder } = this;
    let text: string | undefined;
    try {
      text = folder.read(path);
      // Without a byte order mark, UTF-16 passes for UTF-8 that is half NULs.
      if (text?.slice(0, 2).includes("\0"))
        throw new Error(`"${path}" is not UTF-8 text. Save it with the UTF-8 encoding.`);
    } catch (error) {
      if (!this.#isUnreadableGraph(path)) return undefined;
      const unreadable = {
        code: "unreadable-file",
        message: messageOf(error),
        file: path,
        line: 1,
        column: 1,
      };
      return {
        path,
        text: "",
        unreadable: unreadable.message,
        diagnostics: [{ ...unreadable, severity: "error", sourceLine: "", length: 0 }],
        references: new Map(),
        modules: new Set(),
      };
    }
    if (text === undefined || !this.#isGraph(path, text)) return undefined;
    const read = (file: string): string | undefined => {
      stamps.set(file, folder.stamp(file));
      return folder.read(file);
    };
    const found = await inspect(this, path, text, read, () => mayLoad);
    for (const name of secretNamesOf(found.graph)) this.#hookSecrets.add(name);
    return found;
  }

  /** Its keys are ASCII, which every encoding keeps, so it need not drop out of the list unexplained. */
  #isUnreadableGraph(path: string): boolean {
    try {
      return this.#isGraph(
        path,
        (this.folder.bytes(path)?.toString("latin1") ?? "").replace(/[^\t\n\r -~]/g, ""),
      );
    } catch {
      return SURELY_GRAPH.test(path);
    }
  }

  /** One with a syntax error stays listed, so that it can be mended. */
  #isGraph(path: string, text: string): boolean {
    if (SURELY_GRAPH.test(path)) return true;
    if (!/\b(nodes|edges)["']?\s*:/.test(text)) return false;
    const { format, value } = detect(text, this.formats);
    return format !== undefined || value === undefined;
  }
}
