import { useEffect, useState } from "react";
import { readKept } from "../../ui/kept.ts";
import { Draft, isUnsaved, type Saved } from "./draft.ts";
import { draftKey, type KeptDraft, keepDraft } from "./kept-draft.ts";

/** The draft of a file. What is unsaved in it outlives the view, a reload and a new sign-in. */
export function useDraft({ path, text, revision }: Saved & { path: string }): Draft {
  const [draft] = useState(() => {
    const kept = readKept<KeptDraft>(draftKey(path));
    return new Draft(path, kept?.saved ?? { text, revision }, kept?.version);
  });
  const state = draft.store.use();

  function store(): void {
    keepDraft(
      path,
      isUnsaved(draft.state) ? { saved: draft.state.saved, version: draft.version } : undefined,
    );
  }
  useEffect(store, [state.text, state.held, state.saved, state.isTyping]);
  useEffect(() => {
    const leave = (): void => {
      draft.flush();
      store();
    };
    addEventListener("pagehide", leave);
    return () => {
      removeEventListener("pagehide", leave);
      leave();
    };
  }, []);
  return draft;
}
