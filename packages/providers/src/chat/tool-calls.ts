import type { Json, ToolCall } from "@graph/runtime";
import { isObject, markRoundedNumbers, toText } from "@graph/spec/json";
import { parseArguments, parseLoosely } from "../common/content.ts";

/** A piece of a streamed call. Some server leaves out each of these fields. */
export interface CallFragment {
  index?: number;
  id?: string | null;
  function?: { name?: string | null; arguments?: Json };
}

interface Draft {
  index: number | undefined;
  id: string;
  name: string;
  text: string;
}

/** Joins the fragments of one reply's tool calls. */
export class ToolCallJoiner {
  readonly #drafts: Draft[] = [];

  add(fragment: CallFragment): void {
    let draft = this.#drafts.findLast(
      ({ index }) => fragment.index === undefined || index === fragment.index,
    );
    if (!draft || startsAnother(draft, fragment)) {
      draft = { index: fragment.index, id: "", name: "", text: "" };
      this.#drafts.push(draft);
    }
    draft.id ||= fragment.id ?? "";
    draft.name ||= fragment.function?.name ?? "";
    // Some servers send an object, which the SDK has parsed by now.
    draft.text += toText(markRoundedNumbers(fragment.function?.arguments ?? null));
  }

  calls(): ToolCall[] {
    const taken = new Set([""]);
    return this.#drafts.map((draft) => {
      // Results are paired with calls by id, so a missing or repeated one is replaced.
      const id = taken.has(draft.id) ? `call_${crypto.randomUUID().replaceAll("-", "")}` : draft.id;
      taken.add(id);
      return { id, name: draft.name, args: parseArguments(draft.text) };
    });
  }
}

/** Some servers number every call 0, and others repeat the name or vary the id within one call. */
function startsAnother(draft: Draft, { id, function: call }: CallFragment): boolean {
  if (!call?.name || !draft.name) return false;
  if (call.name !== draft.name || (id && draft.id && id !== draft.id)) return true;
  return toText(call.arguments) !== "" && draft.text !== "" && isObject(parseLoosely(draft.text));
}
