import { existsSync } from "node:fs";
import { GraphError, messageOf } from "@graph/spec/errors";
import type { Difference } from "./differences.ts";

/** What a migration needs to know of a stored thread. */
export interface StoredThread {
  /** Absent for a run that is on no thread. */
  thread?: string;
  namespace?: string;
  /** Its run, if that has not ended. */
  run?: string;
  /** The fields that have a value. */
  fields: string[];
  /** The nodes at which it waits. */
  next: string[];
}

/** A thread lacks a field that is added, holds an old value of one that changes, or waits at a node. */
export function isAffected({ fields, next }: StoredThread, { subject, name, change }: Difference): boolean {
  if (subject === "node")
    return change !== "added" && next.some((at) => at === name || at.startsWith(`${name}/`));
  return change === "added" ? !fields.includes(name) : fields.includes(name);
}

interface Row {
  thread_id: string;
  checkpoint_ns: string;
  checkpoint: Uint8Array;
}

/** LangGraph schedules a node by giving this channel a value. */
const TRIGGER = "branch:to:";

/** The newest checkpoint of each thread in a database of LangGraph's, which is only read. */
export async function checkpointedThreads(path: string): Promise<StoredThread[]> {
  if (!existsSync(path)) return [];
  const [{ DatabaseSync }, { decode }] = await Promise.all([
    import("@photostructure/sqlite"),
    import("@msgpack/msgpack"),
  ]);
  const threads = new Map<string, StoredThread>();
  let database: InstanceType<typeof DatabaseSync> | undefined;
  try {
    database = new DatabaseSync(path, { readOnly: true, timeout: 10_000 });
    if (!database.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'checkpoints'").get()) return [];
    const newest = `SELECT thread_id, checkpoint_ns, checkpoint, max(checkpoint_id) FROM checkpoints
      GROUP BY thread_id, checkpoint_ns ORDER BY thread_id, checkpoint_ns`;
    for (const row of database.prepare(newest).iterate() as Iterable<Row>) {
      const thread = threads.get(row.thread_id) ?? { thread: row.thread_id, fields: [], next: [] };
      threads.set(row.thread_id, thread);
      // A sub-agent's namespace is `node:task`, after those of the agents above it.
      const prefix = row.checkpoint_ns.replace(/:[^|]*\|?/g, "/");
      const decoded = decode(row.checkpoint, { mapKeyConverter: String }) as { channel_values: object };
      const channels = Object.keys(decoded.channel_values);
      const next = channels.flatMap((name) =>
        name.startsWith(TRIGGER) ? prefix + name.slice(TRIGGER.length) : [],
      );
      // The checkpoint of a sub-agent that has finished is never read again.
      if (prefix !== "" && !thread.next.includes(prefix.slice(0, -1))) continue;
      thread.next.push(...next);
      thread.fields.push(...channels.flatMap((name) => (name.startsWith(TRIGGER) ? [] : prefix + name)));
    }
  } catch (error) {
    throw new GraphError(
      "unreadable-file",
      `Cannot read "${path}" as LangGraph's checkpoints: ${messageOf(error)}.`,
    );
  } finally {
    database?.close();
  }
  return [...threads.values()];
}
