import { GraphError } from "@graph/spec/errors";
import { isObject, type JsonObject } from "@graph/spec/json";
import type { Tool, ToolCallContext } from "../extensions/tool.ts";
import type { MemoryWrite } from "../extensions/writes.ts";
import { fingerprint } from "../fingerprint.ts";
import type { Services } from "../jobs/services.ts";
import { bestMatches, type Fact, wordsOf } from "../memory/fact-search.ts";
import { readInPlace } from "../stores/reading.ts";
import type { CallContext } from "./call-context.ts";

// Each fact is one key of a memory, and is named by its text. So runs at the same time never replace each other's
// facts, and one that is saved twice is there once. A call's write is stored in one step with its result.

const MOST_FACTS = 10_000;
const LONGEST_FACT = 1000;
const MOST_FOUND = 20;

/** No graph can have a name with a control character, so `remember` never writes here. */
const placeOfFacts = (key: string): string => `\u001ffacts ${key}`;

const idOf = (text: string): string =>
  fingerprint(
    text
      .normalize("NFKC")
      .toLowerCase()
      .replace(/\s+/g, " ")
      .replace(/[.。]$/, ""),
  );

const text = (description: string, minLength: number): JsonObject => ({
  type: "string",
  description,
  minLength,
  maxLength: LONGEST_FACT,
});

interface Facts {
  saved: Map<string, Fact>;
  /** A call to forget one of these again is no mistake. */
  forgotten: Set<string>;
}

function updated(known: Facts | undefined, writes: readonly MemoryWrite[]): Facts {
  const facts = known ?? { saved: new Map(), forgotten: new Set() };
  for (const { key, value } of writes) {
    if (isObject(value)) facts.saved.set(key, value as Fact);
    else {
      facts.saved.delete(key);
      facts.forgotten.add(key);
    }
  }
  return facts;
}

/** The tools of an entry `{ memory: key }`. */
export function memoryTools(services: Services, key: string): Tool[] {
  const graph = placeOfFacts(key);
  let namespace: string | undefined;

  /** As they are now, and not as the run found them: it may have waited for days, in which one was forgotten. */
  async function read(): Promise<Facts> {
    const { store, run } = services;
    if (!store || services.isDryRun) return updated(undefined, []);
    namespace ??= (await store.get(run.id))?.namespace;
    return namespace === undefined ? updated(undefined, []) : readInPlace(store, namespace, graph, updated);
  }

  function write(context: ToolCallContext, id: string, value: Fact | null): void {
    const call = context as CallContext;
    // A retry makes the call again, and must not undo what has been saved or forgotten since.
    if (!call.hasHadEffect) call.remembered.push({ graph, key: id, value, append: false });
  }

  const save: Tool<{ fact: string }> = {
    name: "save",
    description:
      "Saves one fact about the user for later conversations. If it replaces a saved fact, forget that one.",
    input: {
      type: "object",
      properties: { fact: text("One short sentence that can be understood alone.", 1) },
      required: ["fact"],
    },
    async run({ fact: given }, context) {
      const fact = services.environment.hide(given).trim();
      if (fact === "") throw new GraphError("invalid-arguments", "The fact is empty.");
      const [id, { saved }] = [idOf(fact), await read()];
      if (!saved.has(id) && saved.size >= MOST_FACTS)
        throw new GraphError("too-large", "The memory is full, with 10,000 facts. Forget some first.");
      write(context, id, { fact, at: services.clock.now() });
      return { id, saved: true };
    },
  };

  const search: Tool<{ query?: string }> = {
    name: "search",
    description: `Gives up to ${MOST_FOUND} saved facts about the user, with their ids: first those that share words with the query, and then the latest.`,
    input: { type: "object", properties: { query: text("Words that the fact may have.", 0) } },
    async run({ query = "" }) {
      const all = [...(await read()).saved];
      const facts = bestMatches(all, wordsOf(query), MOST_FOUND).map(([id, { fact }]) => ({ id, fact }));
      return { facts, total: all.length };
    },
  };

  const forget: Tool<{ id: string }> = {
    name: "forget",
    description: "Forgets a saved fact that is no longer true, or that the user wants forgotten.",
    input: {
      type: "object",
      properties: { id: text("The fact's id, from a search.", 1) },
      required: ["id"],
    },
    async run({ id: given }, context) {
      const { saved, forgotten } = await read();
      // Models often give the fact itself.
      const id = [given, idOf(given.trim())].find((each) => saved.has(each) || forgotten.has(each));
      if (id !== undefined) write(context, id, null);
      else if (!services.isDryRun)
        throw new GraphError("invalid-arguments", "No fact has that id. Search for the fact to find its id.");
      return { forgotten: true };
    },
  };
  return [save, search, forget];
}
