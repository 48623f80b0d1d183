import { basename } from "node:path";
import { triggersOf } from "@graph/spec/internal";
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

/** Its input is taken to come from whoever signed it. Until a file has been checked, the word counts. */
const hasWebhook = ({ graph, text }: Inspection): boolean =>
  graph ? triggersOf(graph).some((trigger) => "webhook" in trigger) : /\bwebhook["']?\s*:/.test(text);

/** How long it may take until a start notices that another file has begun or ceased to include its graph. */
const FRESH_MS = 5000;

/** By path: whether the graph was on offer, when it had this text. */
type Verdicts = Map<string, { text: string; isOffered: boolean }>;

/**
 * The graphs that a caller may start. Unless the operator has named a tenant's, they are those that no other graph
 * includes: a part such as "pay" must not be started without the approval that comes before it. Nor are those
 * with a webhook among them, or Loop Designer's, whose models read and write the folder's files with no entry to say so.
 */
export class Offer {
  readonly #graphFiles: GraphFiles;
  readonly #named: readonly string[] | undefined;
  readonly #designerFormat: string | undefined;
  #last: { at: number; verdicts: Promise<Verdicts> } | undefined;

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
    const named = await this.#namedPaths();
    if (named) return rows.filter(({ path }) => named.has(path));
    const verdicts = await this.#scan();
    return rows.filter(({ path }) => verdicts.get(path)?.isOffered);
  }

  /** By its id or its path. To a tenant, one that is not on offer is not there. */
  async open({ tenant }: Caller, name: string): Promise<Inspection | undefined> {
    const found = await this.#graphFiles.byId(name);
    if (!found) return undefined;
    if (!tenant || (await this.#namedPaths())?.has(found.path)) return this.#graphFiles.open(found.path);
    if (this.#named || !(await this.#isOffered(found))) return undefined;
    // A module's triggers are known only once it has run.
    const opened = await this.#graphFiles.open(found.path);
    return opened && !hasWebhook(opened) ? opened : undefined;
  }

  async #namedPaths(): Promise<Set<string | undefined> | undefined> {
    const named = this.#named && (await Promise.all(this.#named.map((name) => this.#graphFiles.byId(name))));
    return named && new Set(named.map((each) => each?.path));
  }

  /** A file that is new or has changed is never judged by an earlier look at the folder. */
  async #isOffered({ path, text }: Inspection): Promise<boolean> {
    const last = this.#last;
    const known =
      last && performance.now() - last.at < FRESH_MS ? (await last.verdicts).get(path) : undefined;
    return (known?.text === text ? known : (await this.#scan()).get(path))?.isOffered === true;
  }

  #scan(): Promise<Verdicts> {
    this.#last = { at: performance.now(), verdicts: this.#graphFiles.all().then((all) => this.#judge(all)) };
    return this.#last.verdicts;
  }

  #judge(all: readonly Inspection[]): Verdicts {
    const included = new Set(all.flatMap(({ references }) => [...references.keys()]));
    // The validator has not followed all that a broken file or a module includes, so a mention counts.
    const unread = all.filter(({ path, graph }) => !graph || isGraphModule(path));
    const isOffered = (found: Inspection): boolean => {
      const { path, format } = found;
      if (included.has(path) || hasWebhook(found) || (format && format === this.#designerFormat))
        return false;
      const name = basename(path).replace(/\.ts$/, "");
      return !unread.some((each) => each.path !== path && mentions(each.text, name));
    };
    return new Map(all.map((found) => [found.path, { text: found.text, isOffered: isOffered(found) }]));
  }
}
