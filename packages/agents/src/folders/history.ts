import { basename, dirname } from "node:path";
import { readText } from "@graph/plugin-files";
import type { Agent } from "../config/agent.ts";
import { type Conversation, type Entry, tokensIn } from "../context/entry.ts";
import { isMedia } from "../context/media.ts";
import type { Catalog, Row } from "./catalog.ts";
import { statAll } from "./files.ts";

const MOST_INPUTS = 1000;
const MOST_NEW_MEDIA = 8;
const PAGE = 200;

/** Undefined if the file is gone or is no longer a message. */
async function entryOf(agent: Agent, { id, role, path, call }: Row): Promise<Entry | undefined> {
  const [found] = await statAll([path]);
  const text = isMedia(path) ? "" : (await readText(path).catch(() => "")).trimEnd();
  if (!found || (text === "" && role !== "tool" && !(isMedia(path) && role === "user"))) return undefined;
  const entry: Entry = { role, text, at: found.mtimeMs };
  // A file that we did not write has only its name to say what was called.
  if (role === "tool")
    entry.call = {
      name: /^tool-([\w-]{1,64}?)-\d+-\d+/.exec(basename(path))?.[1] ?? "tool",
      args: {},
      ...call,
      id: `call${String(id).padStart(5, "0")}`,
    };
  if (role !== "user") return entry;
  if (isMedia(path)) entry.media = [path];
  if (agent.excluded_from_summary.includes(dirname(path))) entry.isExempt = true;
  if (agent.prepend_file_metadata)
    entry.text = `Path: ${path}\nModified: ${new Date(found.mtimeMs).toISOString()}\nSize: ${found.size} bytes\n---\n${text}`;
  return entry;
}

/** The next turn's conversation. Of the unanswered inputs it takes as many as fit `room`, and at least one. */
export async function readFolders(
  agent: Agent,
  catalog: Catalog,
  room: number,
): Promise<{ conversation: Conversation; inputs: Row[]; place: number }> {
  const { name, history_limit: limit, excluded_from_summary: exempt } = agent;
  const read = async (rows: Row[]): Promise<{ row: Row; entry: Entry }[]> => {
    const entries = await Promise.all(rows.map((row) => entryOf(agent, row)));
    return rows.flatMap((row, at) =>
      entries[at] ? { row, entry: entries[at] } : (catalog.remove(row.id) ?? []),
    );
  };

  const lastPlace = catalog.lastPlace();
  const pending = catalog.pending(name, MOST_INPUTS);
  const taken: Awaited<ReturnType<typeof read>> = [];
  let [tokens, media, isAll] = [0, 0, pending.length < MOST_INPUTS];
  for (const row of pending) {
    const [next] = await read([row]);
    if (!next) continue;
    tokens += tokensIn([next.entry]) + 4;
    media += next.entry.media?.length ?? 0;
    if (taken.length > 0 && (tokens > room / 2 || media > MOST_NEW_MEDIA)) {
      isAll = false;
      break;
    }
    taken.push(next);
  }

  const older: typeof taken = [];
  const wanted =
    limit === 0 ? Infinity : limit - Math.max(taken.filter(({ entry }) => !entry.isExempt).length, 1);
  const isExempt = ({ role, path }: Row): boolean => role === "user" && exempt.includes(dirname(path));
  let from: Pick<Row, "place" | "id"> | undefined = { place: Number.MAX_SAFE_INTEGER, id: 0 };
  while (from && older.length < wanted) {
    const rows: Row[] = catalog.before(name, from, Math.min(wanted - older.length, PAGE));
    older.push(...(await read(rows.filter((row) => !isExempt(row)))));
    from = rows.at(-1);
  }
  for (const folder of exempt) older.push(...(await read(catalog.inFolder(name, folder).filter(isExempt))));
  const inOrder = (entries: typeof taken): Entry[] =>
    entries.toSorted((a, b) => a.row.place - b.row.place || a.row.id - b.row.id).map(({ entry }) => entry);
  // The tool results of an interrupted turn go after the input that led to them.
  const isBegun = ({ row }: (typeof taken)[number]): boolean =>
    row.role === "tool" && row.place >= (taken[0]?.row.place ?? Infinity);

  return {
    conversation: {
      scope: `folders ${name}`,
      system: [],
      history: inOrder(older.filter((each) => !isBegun(each))),
      isCut: from !== undefined && catalog.before(name, from, 1).length > 0,
      latest: inOrder([...taken, ...older.filter(isBegun)]),
    },
    inputs: taken.map(({ row }) => row),
    place: isAll ? lastPlace : (taken.at(-1)?.row.place ?? lastPlace),
  };
}
