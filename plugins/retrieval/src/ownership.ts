import { randomBytes } from "node:crypto";
import { existsSync, realpathSync } from "node:fs";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import { GraphError } from "@graph/runtime";
import { isServer } from "./backends/open.ts";
import { DEFAULT_INDEX, type Settings, SHARED_COLLECTION } from "./config.ts";
import { type Owner, readOwners, writeOwner } from "./owners.ts";
import { nameOf, Scope } from "./scope.ts";

/** A collection, and the part of it that may be read. */
export interface View {
  collection: string;
  /** All of it, if absent. */
  scope?: Scope;
  isOwn?: boolean;
  /** Whether another project may have stored its own files there under the same names. */
  isDoubtful?: boolean;
}

const listOf = (sources: Owner["sources"]): string =>
  JSON.stringify([...new Set(Object.values(sources))].sort());
const newestFirst = (a: Owner, b: Owner): number => (b.ingestedAt ?? 0) - (a.ingestedAt ?? 0);

/**
 * Chooses the collections for a config that names none. It writes to one of its own, whose name is random, since two
 * projects on one server may agree in every name. The list of owners keeps that name, and moves with the project.
 */
export class Ownership {
  readonly #dir: string;
  readonly #isInProject: boolean;
  readonly #path: string;
  readonly #me: Pick<Owner, "key" | "tool" | "sources" | "model" | "dir">;

  constructor(settings: Settings, dir: string, tool: Owner["tool"], model: string | null) {
    const way = relative(dir, resolve(dir, settings.index));
    const sources = Object.fromEntries(
      settings.sources.map((source) => [
        isAbsolute(source) ? source : nameOf(source, dir),
        nameOf(source, dir),
      ]),
    );
    const key = JSON.stringify(
      tool ? { tool: [tool.file ?? tool.graph, tool.alias] } : Object.keys(sources).sort(),
    );
    this.#dir = dir;
    this.#isInProject = !isServer(settings.index) && way.split(sep)[0] !== ".." && !isAbsolute(way);
    this.#path = this.#isInProject ? resolve(dir, settings.index, "owners.sqlite") : remoteList(dir);
    this.#me = { key, tool, sources, model, dir: existsSync(dir) ? realpathSync(dir) : dir };
  }

  /** Where a search may look, best first. */
  views(): View[] {
    const owners = this.#here(readOwners(this.#path))
      .filter(({ ingestedAt }) => ingestedAt !== null)
      .sort(newestFirst);
    const own = this.#ownAmong(owners);
    const names = Object.values(this.#me.sources);
    const covering = owners.filter((other) => {
      const scope = this.#scope(Object.values(other.sources));
      return (
        other !== own &&
        other.model === this.#me.model &&
        names.length > 0 &&
        names.every((name) => scope.has(name))
      );
    });
    // A program may keep up to date what a graph searches, and the other way round.
    const isFresherTwin = (other: Owner): boolean =>
      own?.extras.length === 0 &&
      !(own.tool && other.tool) &&
      listOf(other.sources) === listOf(this.#me.sources) &&
      newestFirst(other, own) < 0;
    const borrowed = ({ collection }: Owner): View => ({ collection, scope: this.#scope(names) });
    return [
      ...covering.filter(isFresherTwin).map(borrowed),
      ...(own ? [{ collection: own.collection, scope: this.#scopeOf(own), isOwn: true }] : []),
      ...covering.map(borrowed),
      names.length > 0 ? this.#shared(this.#scope(names)) : { collection: SHARED_COLLECTION },
    ];
  }

  /** Starts an ingest of `given`. Gives the owner, and where a new collection can take its first passages from. */
  claim(given: readonly string[]): { owner: Owner; donors: View[] } {
    const owner = writeOwner(this.#path, (owners) => {
      const before = this.#here(owners).find((each) => each.key === this.#me.key) ?? this.#renamed(owners);
      const stem = (this.#me.tool?.graph ?? "sources").replace(/[^\w-]+/g, "_").slice(0, 40);
      return {
        ...this.#me,
        collection: before?.collection ?? `${stem}-${randomBytes(6).toString("hex")}`,
        sources: before?.sources ?? this.#me.sources,
        extras: [...new Set([...(before?.extras ?? []), ...this.#extrasIn(given)])],
        ingestedAt: before?.ingestedAt ?? null,
      };
    });
    const scope = this.#scopeOf(owner);
    const others = this.#here(readOwners(this.#path)).filter(({ key }) => key !== owner.key);
    const donors = others.sort(newestFirst).map(({ collection }): View => ({ collection, scope }));
    return { owner, donors: [...donors, this.#shared(scope)] };
  }

  /** Searches pass over the collection from `withhold` until `publish`. */
  withhold(owner: Owner): void {
    this.#update(owner, { ingestedAt: null });
  }

  publish(owner: Owner): void {
    this.#update(owner, { ingestedAt: Date.now() });
  }

  /** `only` is what was ingested, if all else was removed. */
  finish(owner: Owner, only: readonly string[] | undefined): void {
    const extras = only && { extras: this.#extrasIn(only) };
    this.#update(owner, { sources: this.#me.sources, ingestedAt: Date.now(), ...extras });
  }

  #update(owner: Owner, change: Partial<Owner>): void {
    writeOwner(this.#path, (owners) => ({
      ...(owners.find(({ key }) => key === owner.key) ?? owner),
      ...change,
    }));
  }

  /** A run knows its graph's name, and not its file. Several files may state the same name. */
  #ownAmong(owners: Owner[]): Owner | undefined {
    const { key, tool, sources } = this.#me;
    if (!tool || tool.file) return owners.find((owner) => owner.key === key);
    const named = owners.filter(
      (owner) => owner.tool?.graph === tool.graph && owner.tool.alias === tool.alias,
    );
    const same = named.filter((owner) => listOf(owner.sources) === listOf(sources));
    if (same.length > 1 && same.some(({ extras }) => extras.length > 0)) {
      const files = same
        .map((owner) => owner.tool?.file)
        .sort()
        .join(" and ");
      throw new GraphError(
        "invalid-config",
        `${files} are both named "${tool.graph}", so their indexes cannot be told apart. Give each its own name, and ingest again.`,
      );
    }
    const isRelated = (owner: Owner): boolean =>
      Object.keys(sources).length === 0 ||
      Object.keys(owner.sources).length === 0 ||
      Object.keys(sources).some((source) => Object.hasOwn(owner.sources, source));
    return same.find(({ model }) => model === this.#me.model) ?? same[0] ?? named.find(isRelated);
  }

  /** The owner that this tool was before its file got another name. */
  #renamed(owners: Owner[]): Owner | undefined {
    const { tool, sources } = this.#me;
    const isSame = (owner: Owner): boolean =>
      owner.tool?.graph === tool?.graph ||
      (listOf(sources) !== "[]" && listOf(owner.sources) === listOf(sources));
    return this.#here(owners).find(
      (owner) =>
        owner.tool?.file &&
        owner.tool.alias === tool?.alias &&
        isSame(owner) &&
        !existsSync(join(this.#dir, owner.tool.file)),
    );
  }

  /** A copy of a project has the original's list, and no claim to its collections outside the project. */
  #here(owners: Owner[]): Owner[] {
    const isOriginals = ({ dir, collection }: Owner): boolean =>
      dir !== this.#me.dir &&
      existsSync(remoteList(dir)) &&
      realpathSync(remoteList(dir)) !== realpathSync(this.#path) &&
      readOwners(remoteList(dir)).some((other) => other.collection === collection);
    return this.#isInProject ? owners : owners.filter((owner) => !isOriginals(owner));
  }

  #extrasIn(given: readonly string[]): string[] {
    const listed = this.#scope(Object.values(this.#me.sources));
    return given.map((source) => nameOf(source, this.#dir)).filter((name) => !listed.has(name));
  }

  /** Once a project has moved, an absolute path has a new name, and the index has the old one. */
  #scopeOf({ sources, extras }: Owner): Scope {
    const before = Object.entries(sources).filter(([source]) => Object.hasOwn(this.#me.sources, source));
    return this.#scope([...Object.values(this.#me.sources), ...before.map(([, name]) => name), ...extras]);
  }

  #scope(names: string[]): Scope {
    return new Scope(names, this.#dir);
  }

  #shared(scope: Scope): View {
    return { collection: SHARED_COLLECTION, scope, isDoubtful: !this.#isInProject };
  }
}

/** The owners of a project's collections on servers and in folders outside it. */
function remoteList(dir: string): string {
  return resolve(dir, DEFAULT_INDEX, "remote.sqlite");
}
