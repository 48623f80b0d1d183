import type { Json, ToolCall } from "@graph/runtime";
import { isObject, type JsonObject, markRoundedNumbers, toText } from "@graph/spec/json";
import { parseArguments, parseLoosely } from "../common/content.ts";

/** A piece of a streamed call. Some server leaves out each of these fields. */
export interface CallFragment {
  index?: number | null;
  id?: string | null;
  type?: string | null;
  function?: { name?: string | null; arguments?: Json } | null;
}

interface Draft {
  index: number | undefined;
  id: string;
  name: string;
  text: string;
  /** What the vendor attached, such as Gemini's thought signature. */
  extras: JsonObject;
}

/** Joins the fragments of one reply's tool calls. */
export class ToolCallJoiner {
  readonly #drafts: Draft[] = [];

  add(fragment: CallFragment): void {
    const { index, id, type: _type, function: call, ...others } = fragment;
    let draft = this.#draftOf(fragment);
    if (draft && goesOnWithName(draft, fragment)) draft.name += call?.name;
    else if (draft && repeats(draft, fragment)) draft.text = "";
    else if (!draft || startsAnother(draft, fragment)) {
      draft = { index: index ?? undefined, id: "", name: "", text: "", extras: {} };
      this.#drafts.push(draft);
    }
    const extras = Object.entries(others as JsonObject).filter(([, value]) => value !== null);
    if (extras.length > 0) draft.extras = { ...draft.extras, ...Object.fromEntries(extras) };
    draft.id ||= id ?? "";
    draft.name ||= call?.name ?? "";
    // Some servers send an object, which has been parsed by now.
    const text = toText(markRoundedNumbers(call?.arguments ?? null));
    // Some open a call with empty arguments, and then send the real ones.
    draft.text = draft.text === "{}" && text.startsWith("{") ? text : draft.text + text;
  }

  /** The id decides among calls that share a number, or have none. */
  #draftOf({ index, id, function: call }: CallFragment): Draft | undefined {
    const fits = (draft: Draft): boolean => typeof index !== "number" || draft.index === index;
    const named = id ? this.#drafts.findLast((draft) => fits(draft) && draft.id === id) : undefined;
    const isRest = !id && !call?.name;
    // Some servers number the fragments, and not the calls.
    return named ?? this.#drafts.findLast(fits) ?? (isRest ? this.#unfinished() : undefined);
  }

  #unfinished(): Draft | undefined {
    const last = this.#drafts.at(-1);
    return last?.text.trimEnd().endsWith("}") && isObject(parseLoosely(last.text)) ? undefined : last;
  }

  /** Some servers send an empty fragment where there is no call. */
  get #made(): Draft[] {
    return this.#drafts.filter(({ name, text }) => name || text);
  }

  /** Whether each call has all of its arguments, as far as their text shows. */
  areWhole(mayHaveNone: (tool: string) => boolean): boolean {
    return this.#made.every(({ name, text }) => (text ? isObject(parseLoosely(text)) : mayHaveNone(name)));
  }

  /** In the order of `calls`. */
  extras(): JsonObject[] {
    return this.#made.map(({ extras }) => extras);
  }

  calls(): ToolCall[] {
    const taken = new Set(["", "null"]);
    return this.#made.map((draft) => {
      // Results are paired with calls by id, so a missing or repeated one is replaced.
      const id = taken.has(draft.id) ? `call_${crypto.randomUUID().replaceAll("-", "")}` : draft.id;
      taken.add(id);
      return { id, name: draft.name, args: parseArguments(draft.text) };
    });
  }
}

/** A name may come in pieces too. On a server that gives ids, another call would have one. */
function goesOnWithName(draft: Draft, { id, function: call }: CallFragment): boolean {
  return Boolean(draft.id && !id && !draft.text && call?.name && call.name !== draft.name);
}

/** Some servers send a call once more, whole, after its pieces. It must not be made twice. */
function repeats(draft: Draft, { id, function: call }: CallFragment): boolean {
  if (!id || id !== draft.id || call?.name !== draft.name || !call.arguments || !draft.text) return false;
  const args = parseLoosely(toText(call.arguments));
  return isObject(args) && toText(args) === toText(parseLoosely(draft.text));
}

/** Some servers number every call 0, and others repeat the name or vary the id within one call. */
function startsAnother(draft: Draft, { id, function: call }: CallFragment): boolean {
  if (!call?.name || !draft.name) return false;
  if (call.name !== draft.name || (id && draft.id && id !== draft.id)) return true;
  return toText(call.arguments) !== "" && draft.text !== "" && isObject(parseLoosely(draft.text));
}
