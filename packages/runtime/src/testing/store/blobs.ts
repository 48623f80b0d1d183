import { refuses, same } from "../assertions.ts";
import { type Checks, start } from "./samples.ts";

const EVERY_BYTE = Uint8Array.from({ length: 256 }, (_, byte) => byte);
const listOf = (bytes: Uint8Array | undefined): number[] | undefined => bytes && [...bytes];

export const blobChecks: Checks = {
  async "the first bytes for a key stand, and belong to one run"({ store, other }) {
    await store.release(await start(store, "r"));
    await start(store, "beside");
    await store.putBlob("r", "k", EVERY_BYTE);
    await other.putBlob("r", "k", Uint8Array.of(1));
    same(listOf(await other.blob("r", "k")), listOf(EVERY_BYTE), "The blob");
    same(await other.blob("r", "K"), undefined, "Another key's blob");
    same(await other.blob("beside", "k"), undefined, "Another run's blob");
  },

  async "they go with their run"({ store, other }) {
    const lease = await start(store, "r");
    await other.putBlob("r", "k", EVERY_BYTE);
    await store.remove(lease);
    await refuses(() => store.putBlob("r", "k", EVERY_BYTE), "unknown-run", "putBlob");
    await start(store, "r");
    same(await other.blob("r", "k"), undefined, "The blob of a later run with that id");
  },
};
