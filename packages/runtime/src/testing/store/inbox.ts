import type { InboxMessage, Lease, Store } from "../../extensions/store.ts";
import { eventually, refuses, same } from "../assertions.ts";
import { becomes, type Checks, change, NOW, race, start, take } from "./samples.ts";

function listen(store: Store, lease: Lease): { calls: number } {
  const heard = { calls: 0 };
  store.watch(lease, () => heard.calls++);
  return heard;
}

export const inboxChecks: Checks = {
  async "messages come back in the order of posting, from any position"({ store, other }) {
    await start(store, "r");
    await start(store, "noise");
    const messages: InboxMessage[] = [
      { key: "b", at: NOW + 2, value: { choice: "yes" } },
      { key: "c", at: NOW },
      { key: "a", at: NOW + 1, value: {} },
    ];
    for (const [index, message] of messages.entries()) {
      same(await (index % 2 ? store : other).post("r", message), true, "A first post");
      same(await other.post("noise", message), true, "The same key, for another run");
    }
    same(await store.inbox("r"), messages, "The inbox");
    for (let after = 0; after <= messages.length + 1; after++)
      same(await store.inbox("r", after), messages.slice(after), `The messages after ${after}`);
  },

  async "the first message with a key stands, through reading and a change of holder"({ store, other }) {
    await store.release(await start(store, "r"));
    const first = { key: "k", at: NOW, value: { choice: "yes" } };
    same(await store.post("r", first), true, "A post to a run that nobody holds");
    await store.inbox("r");
    await other.release(await take(other, "r"));
    same(await other.post("r", { ...first, value: { choice: "no" } }), false, "A second post");
    same(await other.inbox("r"), [first], "The inbox");
  },

  async "a message that comes long before it is wanted outlasts pauses and a failure"({ store, other }) {
    await store.release(await start(store, "r"));
    const early = { key: "paid", at: NOW, value: { amount: 5 } };
    await other.post("r", early);
    for (const status of ["paused", "failed", "running"] as const) {
      const lease = await take(store, "r");
      await change(store, lease, { ...becomes(status), inboxRead: 1 });
      await store.release(lease);
      same(
        [await other.post("r", early), await other.inbox("r")],
        [false, [early]],
        `Once the run is ${status}`,
      );
    }
  },

  async "of simultaneous posts with one key, one wins"({ store, other }) {
    await start(store, "r");
    const posted = await race(store, other, (handle, at) => handle.post("r", { key: "k", at }));
    same(posted.filter(Boolean).length, 1, "The number of posts taken");
    same(await store.inbox("r"), [{ key: "k", at: posted.indexOf(true) }], "The inbox");
  },

  async "an unknown run takes no post"({ store }) {
    await refuses(() => store.post("r", { key: "k", at: NOW }), "unknown-run", "post");
    await start(store, "r");
    same(await store.inbox("r"), [], "The inbox of a later run with that id");
  },

  async "watch notices each post, from either handle"({ store, other, patienceMs }) {
    const heard = listen(store, await start(store, "r"));
    for (const [index, handle] of [other, store, other].entries()) {
      const { calls } = heard;
      await handle.post("r", { key: String(index), at: NOW });
      await eventually(() => heard.calls > calls, patienceMs, `The notice of post ${index + 1}`);
    }
  },

  async "watch notices a post that came just before it"({ store, other, patienceMs }) {
    const lease = await start(store, "r");
    await other.post("r", { key: "k", at: NOW });
    const heard = listen(store, lease);
    await eventually(() => heard.calls > 0, patienceMs, "The notice");
  },

  async "watch ends with its own lease, and with no other"({ store, other, patienceMs }) {
    const old = await start(store, "r");
    const ended = listen(store, old);
    const beside = listen(store, await start(store, "beside"));
    await store.release(old);
    const next = listen(store, await take(store, "r"));
    await store.release(old);
    for (const heard of [ended, beside, next]) heard.calls = 0;
    for (const id of ["r", "beside"]) await other.post(id, { key: "k", at: NOW });
    await eventually(() => next.calls > 0 && beside.calls > 0, patienceMs, "The notices to current holders");
    same(ended.calls, 0, "The notices after release");
  },
};
