import { basename, dirname } from "node:path";
import { readText } from "@graph/plugin-files";
import type { Agent } from "../config/agent.ts";
import { type Conversation, type Entry, tokensIn } from "../context/entry.ts";
import { isMedia } from "../context/media.ts";
import { BadInput } from "../models/media-model.ts";
import { FOLDERS } from "../routes/routed-texts.ts";
import type { Routed, Router, Routing } from "../routes/router.ts";
import type { Catalog, Row } from "./catalog.ts";
import { type Found, statAll } from "./files.ts";
import { stampOf } from "./scanner.ts";

const MOST_INPUTS = 1000;
const MOST_NEW_MEDIA = 8;
const PAGE = 200;
const WITHHELD = "[This call finished. Its result is left out, because the model could not be sent it.]";

/** Undefined if the file is no longer a message. Throws if it cannot be read, unless its text is `given`. */
async function entryOf(
  agent: Agent,
  { id, role, path, call }: Row,
  found: Found,
  given?: string,
): Promise<Entry | undefined> {
  const text = given ?? (isMedia(path) ? "" : (await readText(path)).trimEnd());
  if (text === "" && role !== "tool" && !(isMedia(path) && role === "user")) return undefined;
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
  else entry.path = path;
  if (agent.excluded_from_summary.includes(dirname(path))) entry.isExempt = true;
  if (agent.prepend_file_metadata)
    entry.text = `Path: ${path}\nModified: ${new Date(found.mtimeMs).toISOString()}\nSize: ${found.size} bytes\n---\n${text}`;
  return entry;
}

interface Read {
  row: Row;
  entry: Entry;
}

const routedOf = ({ path, hash }: Row): Routed => ({ reference: path, hash, scope: FOLDERS });

/** The entry with the text of its recording or picture in that file's place. */
const withText = ({ media: _, ...entry }: Entry, text: string): Entry => ({
  ...entry,
  text: entry.text + text,
});

export interface Wanted extends Routing {
  router: Router;
  /** In tokens. */
  room: number;
  /** The most inputs to take. */
  most: number;
  hasHistory: boolean;
  /** Tool results to leave out, besides those that always are. */
  withheld: readonly number[];
}

interface Taken {
  taken: Read[];
  /** Inputs that have been written to since they settled. They have left the queue. */
  changed: string[];
  /** Recordings without speech, which need no answer. */
  silent: string[];
  /** The next input, if it cannot be read. */
  unreadable?: { row: Row; error: unknown };
}

/** Of the unanswered inputs it takes as many as fit `room`, and at least one. */
async function takeInputs(agent: Agent, catalog: Catalog, wanted: Wanted): Promise<Taken> {
  const { room, most, router } = wanted;
  const [taken, changed, silent]: [Read[], string[], string[]] = [[], [], []];
  let [tokens, media] = [0, 0];
  for (const row of catalog.pending(agent.name, Math.min(most, MOST_INPUTS))) {
    const [found] = await statAll([row.path]);
    let entry: Entry | undefined;
    try {
      // Read now, it might be half written, and would be taken again once it has settled.
      if (found && stampOf(found) === row.stamp) entry = await entryOf(agent, row, found);
    } catch (error) {
      return { taken, changed, silent, ...(taken.length === 0 && { unreadable: { row, error } }) };
    }
    if (!entry) {
      catalog.remove(row.id);
      changed.push(row.path);
      continue;
    }
    media += entry.media?.length ?? 0;
    if (taken.length > 0 && media > MOST_NEW_MEDIA) break;
    if (router.jobFor(row.path)) {
      let text: string;
      try {
        text = await router.read(routedOf(row), wanted);
      } catch (error) {
        if (taken.length > 0 && !wanted.signal.aborted) break;
        if (error instanceof BadInput) return { taken, changed, silent, unreadable: { row, error } };
        throw error;
      }
      if (text === "") {
        catalog.markAnswered([row.id]);
        silent.push(row.path);
        continue;
      }
      entry = withText(entry, text);
    }
    tokens += tokensIn([entry]) + 4;
    if (taken.length > 0 && tokens > room / 2) break;
    taken.push({ row, entry });
  }
  return { taken, changed, silent };
}

/** The next turn's conversation, its inputs, and the place of its answer. */
export async function readFolders(
  agent: Agent,
  catalog: Catalog,
  wanted: Wanted,
): Promise<
  Omit<Taken, "taken"> & { conversation: Conversation; inputs: Row[]; place: number; untried: number[] }
> {
  const { name, history_limit: limit, excluded_from_summary: exempt } = agent;
  const withheld = new Set([...[...catalog.withheld(name).all()].map(Number), ...wanted.withheld]);
  const readOne = async (row: Row): Promise<Read | []> => {
    const [found] = await statAll([row.path]);
    if (!found) return catalog.remove(row.id) ?? [];
    // One that cannot be read keeps its row, or it would be a new input once it can.
    const entry = await entryOf(agent, row, found).catch(() =>
      row.role === "tool" ? entryOf(agent, row, found, WITHHELD) : undefined,
    );
    if (!entry) return [];
    const text = entry.media && wanted.router.jobFor(row.path) && wanted.router.known(routedOf(row));
    if (text !== undefined) return text === "" ? [] : { row, entry: withText(entry, text) };
    return { row, entry: withheld.has(row.id) ? { ...entry, text: WITHHELD } : entry };
  };
  const read = async (rows: Row[]): Promise<Read[]> => (await Promise.all(rows.map(readOne))).flat();

  const { taken, ...rest } = await takeInputs(agent, catalog, wanted);
  const inputs = taken.map(({ row }) => row);
  const ids = new Set(inputs.map(({ id }) => id));
  const next = catalog.pending(name, ids.size + 1).find(({ id }) => !ids.has(id));
  const place = next ? next.place - 1 : catalog.lastPlace();

  // The calls that finished in an unanswered turn go after the input that led to them, whatever the limit.
  const from = inputs[0]?.place ?? Infinity;
  const begun = inputs[0] ? await read(catalog.toolsFrom(name, from)) : [];
  const isExempt = ({ role, path }: Row): boolean => role === "user" && exempt.includes(dirname(path));
  const isCounted = (row: Row): boolean => !isExempt(row) && !(row.role === "tool" && row.place >= from);
  const older: Read[] = [];
  const most =
    limit === 0 ? Infinity : limit - Math.max(taken.filter(({ entry }) => !entry.isExempt).length, 1);
  let last: Pick<Row, "place" | "id"> | undefined = wanted.hasHistory
    ? { place: Number.MAX_SAFE_INTEGER, id: 0 }
    : undefined;
  while (last && older.length < most) {
    const rows: Row[] = catalog.before(name, last, Math.min(most - older.length, PAGE));
    older.push(...(await read(rows.filter(isCounted))));
    last = rows.at(-1);
  }
  for (const folder of wanted.hasHistory ? exempt : [])
    older.push(...(await read(catalog.inFolder(name, folder).filter(isExempt))));

  const unrouted = older
    .filter(({ row, entry }) => entry.media && wanted.router.jobFor(row.path))
    .sort((a, b) => a.row.place - b.row.place);
  const texts = await wanted.router.readOld(
    unrouted.map(({ row }) => routedOf(row)),
    wanted,
  );
  for (const [at, each] of unrouted.entries()) each.entry = withText(each.entry, texts[at] || "[Silence]");

  // An input that is tried again is newer than the results of its calls.
  const rank = ({ row }: Read): number => Number(row.role !== "user");
  const inOrder = (entries: Read[]): Entry[] =>
    entries
      .toSorted((a, b) => a.row.place - b.row.place || rank(a) - rank(b) || a.row.id - b.row.id)
      .map(({ entry }) => entry);
  const answer = older.find(({ row }) => row.role === "assistant")?.row.id ?? 0;
  const untried = [...older, ...begun].flatMap(({ row: { role, id } }) =>
    role === "tool" && id > answer && !withheld.has(id) ? id : [],
  );
  const conversation = {
    scope: `folders ${name}`,
    system: [],
    history: inOrder(older),
    isCut: last !== undefined && catalog.before(name, last, 1).length > 0,
    latest: inOrder([...taken, ...begun]),
  };
  return { ...rest, conversation, inputs, place, untried };
}
