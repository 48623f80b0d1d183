import type { Json } from "@graph/spec/json";
import type { RecordQuery, StoredRecord } from "../extensions/store.ts";
import { compareText, hasFields } from "./memory-search.ts";

const SWAPS_BETWEEN_SWEEPS = 1000;
const hasExpired = ({ expiresAt = Infinity }: StoredRecord, now: number): boolean => expiresAt <= now;

/** The memory store's records. */
export class Records {
  readonly #records = new Map<string, StoredRecord>();
  #swaps = 0;

  find({ kind, key, namespace, now, after, limit }: RecordQuery): StoredRecord[] {
    const all =
      key === undefined ? [...this.#records.values()] : [this.#records.get(JSON.stringify([kind, key]))];
    return all
      .filter((each): each is StoredRecord => each?.kind === kind && !hasExpired(each, now))
      .filter((each) => hasFields(each, { namespace }) && (after === undefined || each.key > after))
      .sort((a, b) => compareText(a.key, b.key))
      .slice(0, limit);
  }

  swap(record: StoredRecord, expected: Json | undefined, now: number): boolean {
    const { kind, key } = record;
    if (JSON.stringify(this.find({ kind, key, now })[0]?.value) !== JSON.stringify(expected)) return false;
    if (record.value === undefined) this.#records.delete(JSON.stringify([kind, key]));
    else this.#records.set(JSON.stringify([kind, key]), { ...record });
    if (++this.#swaps % SWAPS_BETWEEN_SWEEPS === 0) this.removeIf((each) => hasExpired(each, now));
    return true;
  }

  removeIf(goes: (record: StoredRecord) => boolean): void {
    for (const [name, record] of this.#records) if (goes(record)) this.#records.delete(name);
  }
}
