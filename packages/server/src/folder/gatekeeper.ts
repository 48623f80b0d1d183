import type { Graph } from "@graph/runtime";
import type { DocumentPath } from "@graph/spec";
import { GraphError } from "@graph/spec/errors";
import { triggersOf } from "@graph/spec/internal";
import { canonicalJson } from "@graph/spec/json";
import { isGraphModule, type Plan } from "@graph/spec/plan";
import { HttpError } from "../http/errors.ts";
import { isBlankCanvas } from "./blank-canvas.ts";
import { type GraphFiles, isGraphName, validGraph } from "./graph-files.ts";
import { type Inspection, inspect } from "./inspect.ts";
import { isSamePrivilege, type Privilege, privilegesOf } from "./privileges.ts";

/** Something that a text adds and may not. */
export interface Refusal {
  reason: string;
  /** The keys that lead to it, if it is in this file. */
  at?: DocumentPath;
}

export type Reviewed = Inspection & { refusals: Refusal[] };

/** A graph that includes a file, and what another text of that file would do to it. */
export interface Reader {
  path: string;
  /** Its first error, if it is valid now and would not be. */
  error: string | null;
}

export const reasonsOf = (refusals: readonly Refusal[]): string[] => refusals.map(({ reason }) => reason);

export function notAllowed(reasons: readonly string[]): HttpError {
  const advice = "Edit the file on the server's disk, or start the server with --allow-code.";
  return new HttpError(
    "code-not-allowed",
    `This is not allowed over HTTP: ${reasons.join("; ")}. ${advice}`,
    {
      refused: reasons,
    },
  );
}

/** A request never writes a module, whatever else it may do. */
export function refuseModule(path: string): void {
  if (!isGraphModule(path)) return;
  throw new GraphError(
    "invalid-path",
    `"${path}" is a graph in TypeScript, which cannot be sent, saved, copied or deleted over HTTP. Change it in an editor.`,
  );
}

/** A trigger spends with nobody asking, or opens a door that needs no token. A changed one counts as added. */
function addedTriggers(before: Graph | undefined, after: Graph | undefined): Refusal[] {
  const kept = triggersOf(before).map((trigger) => canonicalJson(trigger));
  return triggersOf(after).flatMap((trigger, index) => {
    const at = kept.indexOf(canonicalJson(trigger));
    if (at >= 0) kept.splice(at, 1);
    const name = "cron" in trigger ? trigger.cron : trigger.webhook;
    return at >= 0 ? [] : { reason: `it adds or changes the trigger "${name}"`, at: ["triggers", index] };
  });
}

/** TypeScript that has neither a relative path nor a graph file's ending can include no file. */
const MAY_INCLUDE = /["'`](\.\.?\/|#|[@~]\/)|\.(ya?ml|json|graph\.ts)\b/;

/** The one way by which a request's text becomes a run or a file. What is on disk is trusted, and a request is not. */
export class Gatekeeper {
  readonly allowsCode: boolean;
  readonly #graphFiles: GraphFiles;
  readonly #designed: Plan | undefined;
  #lastSave: Promise<unknown> = Promise.resolve();

  constructor(graphFiles: GraphFiles, allowsCode: boolean, designed: Plan | undefined) {
    this.#graphFiles = graphFiles;
    this.allowsCode = allowsCode;
    this.#designed = designed;
  }

  async review(path: string, text: string): Promise<Reviewed> {
    refuseModule(this.#graphFiles.folder.check(path));
    return this.#compare(path, text, new Map([[path, text]]));
  }

  /** All that saving the text would be refused for, and what it would do to the graphs that include the file. */
  async reviewSave(path: string, text: string): Promise<Reviewed & { readers: Reader[] }> {
    const reviewed = await this.review(path, text);
    const { readers, refusals } = await this.#reviewReaders(path, text);
    // What the file itself adds would be named again for each reader.
    return { ...reviewed, readers, refusals: reviewed.refusals.length > 0 ? reviewed.refusals : refusals };
  }

  async admit(path: string, text: string): Promise<Graph> {
    const reviewed = await this.review(path, text);
    if (reviewed.refusals.length > 0) throw notAllowed(reasonsOf(reviewed.refusals));
    return { ...validGraph(reviewed), isDraft: true };
  }

  /** A script speaks for the model, so it could hand a real shell any command. */
  admitScript(graph: Graph, script: object): void {
    if (!JSON.stringify(script).includes("tool_calls")) return;
    const live = this.#privileges(graph).find(({ isTool }) => isTool);
    if (!live) return;
    throw new GraphError(
      "code-not-allowed",
      `A mock script may not call tools here, since ${live.reason}. Use it in a dry run, or start the server with --allow-code.`,
    );
  }

  /** `expected` is the revision that the caller saw, null for no file, and undefined for any. No text removes the file. */
  save(path: string, text: string | undefined, expected?: string | null): Promise<void> {
    // One at a time: each is judged against what the last one left.
    const saving = this.#lastSave.then(() => this.#save(path, text, expected));
    this.#lastSave = saving.catch(() => {});
    return saving;
  }

  async #save(path: string, text: string | undefined, expected: string | null | undefined): Promise<void> {
    const { folder } = this.#graphFiles;
    refuseModule(folder.check(path));
    if (!isGraphName(path))
      throw new GraphError(
        "invalid-path",
        `A graph cannot be saved as "${path}". Give it a name such as "review.graph.yaml".`,
      );
    const before = folder.revision(path);
    // What cannot be read may be deleted, but not written over unseen.
    const isSame = text !== undefined && text === folder.read(path);
    if (before !== null && !(await this.#graphFiles.find(path)))
      throw new GraphError(
        "not-a-graph",
        `"${path}" holds something other than a graph. Choose another name.`,
      );
    const displaced = before === null && (await this.#graphFiles.displacedBy(path));
    if (displaced)
      throw new GraphError(
        "id-taken",
        `"${path}" would take its id from "${displaced.path}". Choose another name.`,
      );
    if (expected !== undefined) this.#assertRevision(path, expected);
    if (text !== undefined) {
      if (/\p{Cs}/u.test(text))
        throw new GraphError("invalid-request", "The text has half of a surrogate pair.");
      if (expected !== null || !isBlankCanvas(path, text)) await this.admit(path, text);
    }
    if (!this.allowsCode) await this.#openPossibleReaders();
    const refusals = this.allowsCode ? [] : (await this.#reviewReaders(path, text)).refusals;
    if (refusals.length > 0) throw notAllowed(reasonsOf(refusals));
    this.#assertRevision(path, before);
    if (!isSame) folder.write(path, text);
  }

  /** What a graph in TypeScript includes is known only once it has been run. */
  async #openPossibleReaders(): Promise<void> {
    const { folder } = this.#graphFiles;
    for (const { path, isUnchecked, modules } of await this.#graphFiles.all())
      if (isUnchecked && [...modules].some((module) => MAY_INCLUDE.test(folder.read(module) ?? "")))
        await this.#graphFiles.open(path);
  }

  /** A child may use the tools of a graph that includes it, which its own plan does not show. */
  async #reviewReaders(
    path: string,
    text: string | undefined,
  ): Promise<{ readers: Reader[]; refusals: Refusal[] }> {
    const [readers, refusals]: [Reader[], Refusal[]] = [[], []];
    for (const reader of await this.#graphFiles.all()) {
      if (!reader.references.has(path)) continue;
      const after = await this.#compare(reader.path, reader.text, new Map([[path, text]]));
      const error = reader.graph && after.diagnostics.find(({ severity }) => severity === "error");
      readers.push({ path: reader.path, error: error?.message ?? null });
      for (const { reason } of after.refusals) refusals.push({ reason: `in ${reader.path}, ${reason}` });
    }
    return { readers, refusals };
  }

  #assertRevision(path: string, expected: string | null): void {
    const revision = this.#graphFiles.folder.revision(path);
    if (revision === expected) return;
    const what =
      expected === null ? "exists already" : revision === null ? "has been deleted" : "has changed on disk";
    throw new HttpError(
      "file-changed",
      `"${path}" ${what}. To replace it, send the revision that it has now.`,
      {
        revision,
      },
    );
  }

  async #compare(path: string, text: string, changed: Map<string, string | undefined>): Promise<Reviewed> {
    const { folder } = this.#graphFiles;
    const onDisk = this.allowsCode ? undefined : await this.#graphFiles.open(path);
    const withheld = new Set<string>();
    const read = (file: string): string | undefined => {
      if (changed.has(file)) return changed.get(file);
      if (this.allowsCode || folder.contains(file) || onDisk?.references.has(file)) return folder.read(file);
      withheld.add(file);
      return undefined;
    };
    const mayLoad = (file: string): boolean => this.allowsCode || onDisk?.modules.has(file) === true;
    const inspection = await inspect(this.#graphFiles, path, text, read, mayLoad);
    // A format may look for an optional file in the folders above. If there is one, the saved graph would read it.
    const isMissed = inspection.diagnostics.some(({ code }) => code === "missing-file");
    const outside = [...withheld].filter((file) => isMissed || folder.stamp(file) !== "");
    const kept = new Map<string, Privilege[]>();
    for (const old of this.#privileges(onDisk?.graph)) kept.set(old.key, [...(kept.get(old.key) ?? []), old]);
    const added = this.#privileges(inspection.graph).filter(
      (now) => !kept.get(now.key)?.some((old) => isSamePrivilege(old, now)),
    );
    const refusals = [
      ...outside
        .slice(0, 3)
        .map((file) => ({ reason: `it reads ${file}, which is hidden or outside the folder` })),
      ...[...inspection.modules]
        .filter((file) => !mayLoad(file))
        .map((file) => ({ reason: `it runs the module ${file}` })),
      ...added.map(({ reason, at }) => ({ reason, at })),
      ...(this.allowsCode ? [] : addedTriggers(onDisk?.graph, inspection.graph)),
    ];
    return { ...inspection, refusals };
  }

  #privileges(graph: Graph | undefined): Privilege[] {
    if (!graph || this.allowsCode) return [];
    const { folder } = this.#graphFiles;
    const contains = (...path: string[]): boolean =>
      folder.contains(folder.absolute(graph.dir ?? ".", ...path));
    const designed = this.#designed;
    const offered = designed && graph.plan.format === designed.format ? Object.values(designed.tools) : [];
    return privilegesOf(graph.plan, { contains, offered });
  }
}
