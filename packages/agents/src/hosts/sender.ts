import { basename } from "node:path";
import { readBytes } from "@graph/plugin-files";
import { digest } from "../digest.ts";
import type { Sending, Transfers } from "../folders/transfers.ts";
import type { Live } from "../sources/source-files.ts";
import type { Link } from "./link.ts";
import type { Outbox } from "./outbox.ts";

/** For each host and folder. While a host is down, the rest wait in their folder and take no room in the store. */
const MOST_STORED_FILES = 500;
const MOST_STORED_BYTES = 128 * 2 ** 20;
/** After so many, it looks again at what has been taken. */
const MOST_IN_A_ROUND = 100;

interface Around {
  link: Link;
  host: string;
  transfers: Transfers;
  outbox: Outbox;
  liveOf(sending: Sending): Live | undefined;
  /** Whether both this host's config and that host say that it reads the folder. */
  isOpen(lane: Pick<Sending, "host" | "folder">): boolean;
}

/** Moves queued files into the store, in order. One whose record has gone from there is delivered. */
export class Sender {
  readonly #around: Around;

  constructor(around: Around) {
    this.#around = around;
  }

  /** True if there is more to send. */
  async send(): Promise<boolean> {
    const { transfers, isOpen } = this.#around;
    for (const { host, folder } of [...transfers.lanes("stored")]) await this.#check(host, folder);
    for (const begun of [...transfers.lanes("begun")]) if (!isOpen(begun)) await this.#takeBack(begun);

    const stored = transfers.totals("stored");
    const isIn = (sending: Sending) => (total: (typeof stored)[number]) =>
      total.host === sending.host && total.folder === sending.folder;
    const hasRoom = (sending: Sending): boolean => {
      const { count = 0, size = 0 } = stored.find(isIn(sending)) ?? {};
      return count < MOST_STORED_FILES && size + sending.size <= MOST_STORED_BYTES;
    };
    for (let sent = 0; sent < MOST_IN_A_ROUND; sent++) {
      const [next] = [...transfers.lanes("begun"), ...[...transfers.lanes("queued")].filter(hasRoom)]
        .filter(isOpen)
        .sort((a, b) => (a.key < b.key ? -1 : 1));
      if (!next) return false;
      await this.#store(next);
      const total = stored.find(isIn(next));
      if (total) Object.assign(total, { count: total.count + 1, size: total.size + next.size });
      else stored.push({ ...next, count: 1 });
    }
    return true;
  }

  /** A folder's files are taken in order, so the first that is still there ends the search. */
  async #check(host: string, folder: string): Promise<void> {
    const { link, transfers, isOpen } = this.#around;
    for (;;) {
      const first = transfers.oldest(host, folder, "stored");
      if (!first) return;
      if ((await link.get(`files ${host}`, first.key)) === undefined) transfers.setState(first, "delivered");
      else if (isOpen(first)) return;
      else await this.#takeBack(first);
    }
  }

  /** It keeps its key, so if the other host took it just now, a second sending is known for a repeat. */
  async #takeBack(sending: Sending): Promise<void> {
    const [{ link, transfers }, { host, key, size }] = [this.#around, sending];
    transfers.setState(sending, "begun");
    const value = await link.get(`files ${host}`, key);
    if (value !== undefined) await link.swap(`files ${host}`, key, value);
    await link.removeParts(`files ${host}`, key, size);
    transfers.setState(sending, "queued");
  }

  async #store(sending: Sending): Promise<void> {
    const { link, host: from, transfers, outbox, liveOf } = this.#around;
    const { host, key, folder, path, origin, isOld, size } = sending;
    const shelf = `files ${host}` as const;
    const isBegun = sending.state === "begun";
    if (isBegun && (await link.get(shelf, key)) !== undefined) return transfers.setState(sending, "stored");

    const live = liveOf(sending);
    const bytes = await readBytes(path, path).catch(() => undefined);
    if (!bytes || digest(bytes) !== sending.hash) {
      if (isBegun) await link.removeParts(shelf, key, size);
      transfers.remove(sending);
      return outbox.unsettled(path);
    }
    transfers.setState(sending, "begun");
    await link.put(
      shelf,
      key,
      { from, folder, name: basename(path), origin, isOld, ...(live && { live }) },
      bytes,
    );
    transfers.setState(sending, "stored");
    link.ring(shelf);
  }
}
