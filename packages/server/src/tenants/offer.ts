import { basename } from "node:path";
import { isGraphModule } from "@graph/spec/plan";
import type { GraphFiles } from "../folder/graph-files.ts";
import type { Inspection } from "../folder/inspect.ts";
import type { Caller } from "../http/caller.ts";
import type { FileList } from "../routes/types.ts";

/** As a whole name, so that "prepay.graph.yaml" is no mention of "pay.graph.yaml". */
const mentions = (text: string, name: string): boolean =>
  text
    .split(name)
    .slice(0, -1)
    .some((before) => !/[\w.-]$/.test(before));

/**
 * The graphs that a caller may start. Unless the operator has named a tenant's, they are those that no other graph
 * includes: a part such as "pay" must not be started without the approval that comes before it. Nor are Loop
 * Designer's among them, whose models read and write the folder's files with no entry to say so.
 */
export class Offer {
  readonly #graphFiles: GraphFiles;
  readonly #named: readonly string[] | undefined;
  readonly #designerFormat: string | undefined;

  constructor(
    graphFiles: GraphFiles,
    named: readonly string[] | undefined,
    designerFormat: string | undefined,
  ) {
    this.#designerFormat = designerFormat;
    this.#graphFiles = graphFiles;
    this.#named = named;
  }

  async rows({ tenant }: Caller): Promise<FileList["files"]> {
    const rows = await this.#graphFiles.rows();
    if (!tenant) return rows;
    const isOffered = await this.#test();
    return rows.filter(({ path }) => isOffered(path));
  }

  /** By its id or its path. To a tenant, one that is not on offer is not there. */
  async open(caller: Caller, name: string): Promise<Inspection | undefined> {
    const found = await this.#graphFiles.byId(name);
    if (!found) return undefined;
    if (caller.tenant && !(await this.#test())(found.path)) return undefined;
    return this.#graphFiles.open(found.path);
  }

  async #test(): Promise<(path: string) => boolean> {
    if (this.#named) {
      const named = await Promise.all(this.#named.map((name) => this.#graphFiles.byId(name)));
      return (path) => named.some((each) => each?.path === path);
    }
    const all = await this.#graphFiles.all();
    const keptBack = new Set(all.flatMap(({ references }) => [...references.keys()]));
    for (const { path, format } of all) if (format && format === this.#designerFormat) keptBack.add(path);
    // The validator has not followed all that a broken file or a module includes, so a mention counts.
    const unread = all.filter(({ path, graph }) => !graph || isGraphModule(path));
    return (path) => {
      const name = basename(path).replace(/\.ts$/, "");
      return !keptBack.has(path) && !unread.some((each) => each.path !== path && mentions(each.text, name));
    };
  }
}
