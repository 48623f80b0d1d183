import type { Json } from "@graph/spec/json";
import { fingerprint } from "../fingerprint.ts";
import type { Engine } from "../runs/engine.ts";
import type { ThreadName } from "./finding.ts";

// The order in which calls, in any process, get a thread. It is one record in the store, and holds no message.

export type Ticket = {
  id: string;
  /** Tickets are in order of this. A process that was too slow to renew one puts it back in its place. */
  number: number;
  /** After this it counts for nothing, since its process may have died. */
  until: number;
  /** The thread was deleted. */
  isVoid?: true;
};

type Change = (tickets: Ticket[], now: number) => Ticket[];

const KIND = "thread-line/1";

/** Gives the tickets that have not expired, after `change` has been made to them. It may be called several times. */
export function changeTickets(
  engine: Engine,
  { namespace, thread }: ThreadName,
  change: Change,
): Promise<Ticket[]> {
  // Together the names may be longer than a key.
  const key = (engine.extensions.platform.digest ?? fingerprint)(JSON.stringify([namespace, thread]));
  return changeRecord(engine, namespace, key, change);
}

/** Refuses the calls that wait for a thread, or for any in the namespace. */
export async function voidTickets(engine: Engine, namespace: string, thread?: string): Promise<void> {
  const change: Change = (tickets) => tickets.map((ticket) => ({ ...ticket, isVoid: true }));
  if (thread !== undefined) await changeTickets(engine, { namespace, thread }, change);
  else
    for (const { key } of await engine.store.records({ kind: KIND, namespace, now: engine.now() }))
      await changeRecord(engine, namespace, key, change);
}

async function changeRecord(engine: Engine, owner: string, key: string, change: Change): Promise<Ticket[]> {
  const { store } = engine;
  for (;;) {
    const now = engine.now();
    const [record] = await store.records({ kind: KIND, key, now });
    const stored = (record?.value ?? []) as Ticket[];
    const tickets = change(
      stored.filter(({ until }) => until > now),
      now,
    );
    if (JSON.stringify(tickets) === JSON.stringify(stored)) return tickets;
    const kept = tickets.length > 0 && {
      value: tickets as Json,
      expiresAt: Math.max(...tickets.map(({ until }) => until)),
    };
    // Void tickets must outlast the namespace's erasure, or their calls would put them back.
    const namespace = tickets.length > 0 && tickets.every(({ isVoid }) => isVoid) ? undefined : owner;
    if (await store.swapRecord({ kind: KIND, key, namespace, ...kept }, record?.value, now)) return tickets;
  }
}
