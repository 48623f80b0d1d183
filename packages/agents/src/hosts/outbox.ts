import { basename, dirname } from "node:path";
import { readBytes } from "@graph/plugin-files";
import { makePrivateFolder } from "@graph/runtime/internal";
import { messageOf } from "@graph/spec/errors";
import { digest } from "../digest.ts";
import type { Catalog, Row } from "../folders/catalog.ts";
import { type Found, isTemporary, pathsIn, statAll } from "../folders/files.ts";
import { isThere } from "../folders/passed-over.ts";
import { stampOf } from "../folders/scanner.ts";
import { Watch } from "../folders/watch.ts";
import { isArriving } from "./arrival.ts";
import { nextKey } from "./link.ts";
import { isWithin, type Route } from "./routes.ts";

interface Around {
  catalog: Catalog;
  dir: string;
  /** The names of this host's agents. */
  agents(): string[];
  onQueued(): void;
  log(line: string): void;
}

/** Queues the files that agents on other hosts read. The queue is in the catalog, so it needs no store. */
export class Outbox {
  /** By path, why a file cannot be sent. */
  readonly refused: Map<string, string> = new Map();
  readonly #around: Around;
  #routes = new Map<string, Route[]>();
  #watch: Watch | undefined;
  #working: Promise<unknown> = Promise.resolve();

  constructor(around: Around) {
    this.#around = around;
  }

  /** Watches these folders in place of the earlier ones, and catches up with what they hold. */
  follow(routes: readonly Route[], settleMs: number): Promise<void> {
    return this.#inTurn(async () => {
      const { catalog, dir, log } = this.#around;
      await this.#watch?.close();
      this.#routes = new Map();
      for (const route of routes)
        this.#routes.set(route.path, [...(this.#routes.get(route.path) ?? []), route]);
      const folders = [...this.#routes.keys()];
      // A path elsewhere may make sense only on the other machine. It is watched if it comes to exist.
      for (const { path, agents } of routes)
        try {
          if (agents.length > 0 && isWithin(dir, path)) makePrivateFolder(path);
        } catch (error) {
          log(`A folder for another host cannot be made: ${messageOf(error)}`);
        }
      const reports = { onSettled: (paths: string[]) => this.note(paths), onOthers() {} };
      this.#watch = new Watch(folders, settleMs, reports, log);
      await this.#watch.ready;

      this.refused.clear();
      for (const path of catalog.transfers.paths())
        if (!isThere(path) && !isArriving(catalog, path)) catalog.transfers.forget(path);
      const listed = await Promise.all(folders.map((folder) => pathsIn(folder).catch(() => [])));
      const lanes = catalog.lanes();
      const known = lanes.all();
      const laneOf = ({ host, name }: Route): string => `${host} ${name}`;
      for (const file of await statAll(listed.flat().filter((path) => !isTemporary(path)))) {
        const isFresh = Math.abs(Date.now() - file.mtimeMs) < settleMs;
        if (isFresh) this.#watch.touch(file.path);
        else await this.#queue(file, { isLive: false, isOld: (route) => !known.has(laneOf(route)) });
      }
      for (const route of routes) lanes.add(laneOf(route));
    });
  }

  /** For files that are whole, or gone. */
  note(given: readonly string[]): void {
    void this.#inTurn(async () => {
      const paths = given.filter((path) => this.#routes.has(dirname(path)) && !isTemporary(path));
      for (const path of paths) {
        this.refused.delete(path);
        if (!isThere(path)) this.#around.catalog.transfers.forget(path);
      }
      for (const file of await statAll(paths)) await this.#queue(file, { isLive: true, isOld: () => false });
    });
  }

  /** For a file that was written again before it was sent. */
  unsettled(path: string): void {
    this.#watch?.touch(path);
  }

  close(): Promise<void> {
    return this.#inTurn(async () => {
      this.#routes = new Map();
      await this.#watch?.close();
    });
  }

  #inTurn(work: () => Promise<void>): Promise<void> {
    const done = this.#working.then(work).catch((error) => this.#around.log(messageOf(error)));
    this.#working = done;
    return done;
  }

  async #queue(file: Found, how: { isLive: boolean; isOld(route: Route): boolean }): Promise<void> {
    const [{ catalog, onQueued }, { path, size }, stamp] = [this.#around, file, stampOf(file)];
    const { transfers } = catalog;
    const [sendings, arrival] = [transfers.sendingsOf(path), transfers.arrival("path", path)];
    // What an agent had here before it moved to the other host.
    const rowsOf = ({ agents }: Route): Row[] =>
      agents.flatMap((name) => catalog.find(name, "user", path) ?? []);
    const isOwed = (route: Route): boolean => rowsOf(route).some(({ state }) => state !== "answered");
    const routes = (this.#routes.get(dirname(path)) ?? []).filter(
      (route) =>
        sendings.find(({ host }) => host === route.host)?.stamp !== stamp &&
        (arrival?.stamp !== stamp || isOwed(route)),
    );
    const hash = routes.length > 0 && size > 0 && (await this.#hashOf(file));
    if (!hash) return;
    // As for an agent here, a copy of the project is no new input, and a touch while the leader runs is.
    const isSame = (known?: { stamp: string; hash: string }): boolean =>
      known?.hash === hash && (known.stamp === stamp || !how.isLive);

    for (const route of routes) {
      const [last, rows] = [sendings.find(({ host }) => host === route.host), rowsOf(route)];
      const isAnswered = rows.length > 0 && rows.length === route.agents.length && rows.every(isSame);
      if (last && (isSame(last) || (last.hash === hash && last.state !== "delivered")))
        transfers.restamp(last, stamp);
      else if (isOwed(route) || !(isSame(arrival) || isAnswered))
        catalog.transaction(() => {
          const [origin, isOld] = [
            last?.hash === hash ? null : this.#originOf(path, hash),
            !arrival && how.isOld(route),
          ];
          const { host, name: folder } = route;
          const key = nextKey(transfers.lastKey());
          transfers.add({ key, host, folder, path, stamp, hash, size, origin, isOld, state: "queued" });
          catalog.markAnswered(rows.map(({ id }) => id));
        });
    }
    onQueued();
  }

  /** Undefined if it cannot be read, or is being written again. */
  async #hashOf(file: Found): Promise<string | undefined> {
    const { path } = file;
    try {
      const hash = digest(await readBytes(path, path));
      const [after] = await statAll([path]);
      if (after && stampOf(after) === stampOf(file)) return hash;
      this.unsettled(path);
    } catch (error) {
      if (Object(error).code !== "ENOENT") this.refuse(path, error);
    }
    return undefined;
  }

  refuse(path: string, error: unknown): void {
    const problem = `A file is not sent. ${messageOf(error)}`;
    if (!this.refused.has(path)) this.#around.log(problem);
    this.refused.set(path, problem);
  }

  #originOf(path: string, hash: string): string | null {
    const { catalog, agents } = this.#around;
    // After a kill, an answer may have its name before the catalog has the answer.
    const turns = agents().map((name) => catalog.turn(name));
    return (
      catalog.originOf(path, hash) ?? turns.find((turn) => turn?.staged === basename(path))?.origin ?? null
    );
  }
}
