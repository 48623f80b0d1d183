import type { Chunk, Chunks, Store } from "../../extensions/store.ts";
import { refuses, same } from "../assertions.ts";
import { becomes, type Checks, change, eventsOf, planOf, race, runOf, start, writeOf } from "./samples.ts";

const textOf = (key: string): string => JSON.stringify(`The text of ${key}, with "\\\0\ud800 and 🦉`);

/** A root with two parts, of which one is the same for every root. */
function treeOf(root: string): Chunks {
  const parts = ["common", `${root}-part`];
  const leaves = parts.map((key) => ({ key, text: textOf(key), parts: [] }));
  return { added: [...leaves, { key: root, text: textOf(root), parts }], roots: [root] };
}

async function keysUnder(store: Store, keys: string[], namespace: string = "n"): Promise<string[]> {
  const chunks = await store.chunks(namespace, keys);
  for (const { key, text } of chunks) same(text, textOf(key), `The text of ${key}`);
  return chunks.map(({ key }) => key).sort();
}

/** Longer than the pieces in which a store may read it. */
const LONG = 2 ** 22 + 3;

function fileOf(key: string, length = 300): Chunk {
  const bytes = new Uint8Array(length);
  for (let at = 0; at < length; at++) bytes[at] = at % 257;
  return { key, text: textOf(key), parts: [], bytes };
}

export const chunkChecks: Checks = {
  async "they come with a run, a step or by themselves, and are read with all their parts"({ store, other }) {
    const lease = await store.create(runOf("r"), planOf(0), eventsOf(0), { chunks: treeOf("a") });
    await change(store, lease, { chunks: treeOf("b") });
    await other.putChunks("r", { added: [{ key: "c", text: textOf("c"), parts: ["a"] }], roots: ["c"] });
    same(await keysUnder(other, ["c", "unknown"]), ["a", "a-part", "c", "common"], "The chunks of c");
    same(await keysUnder(other, ["a", "b"]), ["a", "a-part", "b", "b-part", "common"], "Those of a and b");
    await refuses(() => store.putChunks("none", treeOf("d")), "unknown-run", "putChunks");
    await refuses(() => store.append(lease, 9, [], { chunks: treeOf("d") }), "lease-lost", "A stale step");
    same(await keysUnder(other, ["d", "d-part"]), [], "The chunks of refused writes");
  },

  async "namespaces share none"({ store, other }) {
    const [first, second] = [await start(store, "r"), await start(store, "beside", { namespace: "m" })];
    await change(store, first, { chunks: treeOf("a") });
    same(await keysUnder(other, ["a"], "m"), [], "The chunks in another namespace");
    await change(store, second, { chunks: treeOf("a") });
    await store.remove(first);
    same(await keysUnder(other, ["a", "common"]), [], "The chunks of the removed run");
    same(await keysUnder(other, ["a"], "m"), ["a", "a-part", "common"], "Those of the other");
  },

  async "each goes with the last run that needs it"({ store, other }) {
    const all = ["a", "a-part", "b", "b-part", "common"];
    const leases = [];
    for (const [id, root] of ["a", "a", "b"].entries())
      leases.push(await store.create(runOf(`r${id}`), planOf(0), eventsOf(0), { chunks: treeOf(root) }));
    const left = [];
    for (const lease of leases) {
      await store.remove(lease);
      left.push(await keysUnder(other, all));
    }
    same(left, [all, all.slice(2), []], "The chunks after each removal");
  },

  async "a thread keeps its own, and a memory those of the writes that count"({ store, other }) {
    for (const [threadLength, id] of ["a", "b"].entries()) {
      const lease = await start(store, id, { thread: "t", threadLength });
      await change(store, lease, { chunks: treeOf(id), memory: [writeOf("k", id, { chunks: [id] })] });
      await change(store, lease, { ...becomes("ok"), thread: {}, threadChunks: [`${id}-part`] });
      await store.remove(lease);
    }
    same(await keysUnder(other, ["a", "a-part", "b"]), ["a-part", "b", "b-part", "common"], "The chunks");
  },

  async "bytes come back as they were given, in their own namespace alone"({ store, other }) {
    const files = [fileOf("long", LONG), fileOf("empty", 0), fileOf("uploaded")];
    const chunks = { added: files.slice(0, 2), roots: ["long", "empty"] };
    const lease = await store.create(runOf("r"), planOf(0), eventsOf(0), { chunks });
    await store.upload("n", files[2] as Chunk, 10);
    for (const { key, bytes = [] } of files) {
      const read = await other.bytes("n", key);
      same(read?.length, bytes.length, `The length of ${key}`);
      same(
        read?.findIndex((byte, at) => byte !== bytes[at]),
        -1,
        `The first wrong byte of ${key}`,
      );
      same((await other.bytes("m", key))?.length, undefined, `The bytes of ${key} in another namespace`);
    }
    await store.remove(lease);
    same((await other.bytes("n", "long"))?.length, undefined, "The bytes of a removed run");
  },

  async "an upload is kept until its time, or until a run takes it"({ store, other }) {
    const all = ["late", "renewed", "taken", "unused"];
    for (const key of all) await store.upload("n", fileOf(key), key === "late" ? 30 : 10);
    await other.upload("n", fileOf("renewed"), 30);
    const lease = await start(store, "r");
    await change(store, lease, { chunks: { added: [], roots: ["taken"] } });
    await other.dropUploads(10);
    same(await keysUnder(other, all), all.slice(0, 3), "The chunks after the first have expired");
    await change(store, lease, { chunks: { added: [], roots: ["late", "renewed"] } });
    await other.upload("n", fileOf("renewed"), 30);
    await store.remove(lease);
    same(await keysUnder(other, all), ["renewed"], "The chunks after the run's removal");
    await store.upload("m", fileOf("renewed"), 30);
    await store.erase({ namespace: "n" });
    same(await keysUnder(other, all), [], "The chunks after an erasure");
    same(await keysUnder(other, all, "m"), ["renewed"], "Those of another namespace");
    await store.dropUploads(30);
    same(await keysUnder(other, all, "m"), [], "Those that are left at the end");
  },

  async "a key that the namespace lacks is passed over, and takes nothing later"({ store, other }) {
    const lease = await start(store, "r", { thread: "t", threadLength: 0 });
    const keys = ["unknown"];
    await change(store, lease, {
      chunks: { added: [], roots: keys },
      memory: [writeOf("k", 1, { chunks: keys })],
    });
    await change(store, lease, { ...becomes("ok"), thread: {}, threadChunks: keys });
    await store.upload("n", fileOf("unknown"), 10);
    await store.erase({ namespace: "n", thread: "t", withMemory: true });
    same(await keysUnder(other, keys), keys, "The upload");
  },

  async "a removal takes none from a run that stores the same ones meanwhile"({ store, other }) {
    await race(store, other, async (handle, index) => {
      for (let round = 0; round < 5; round++) {
        const root = `root${(index + round) % 2}`;
        const lease = await handle.create(runOf(`r${index}`), planOf(0), eventsOf(0), {
          chunks: treeOf(root),
        });
        same(await keysUnder(handle, [root]), ["common", root, `${root}-part`], "The chunks of a stored run");
        await handle.remove(lease);
      }
    });
    same(await keysUnder(other, ["root0", "root1", "common"]), [], "The chunks that are left");
  },
};
