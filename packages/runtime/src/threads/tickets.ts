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

const KIND = "thread-line/1";

/** Gives the tickets that have not expired, after `change` has been made to them. It may be called several times. */
export async function changeTickets(
  engine: Engine,
  { namespace, thread }: ThreadName,
  change: (tickets: Ticket[], now: number) => Ticket[],
): Promise<Ticket[]> {
  const { store, extensions } = engine;
  // Together the names may be longer than a key.
  const key = (extensions.platform.digest ?? fingerprint)(JSON.stringify([namespace, thread]));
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
    if (await store.swapRecord({ kind: KIND, key, namespace, ...kept }, record?.value, now)) return tickets;
  }
}
