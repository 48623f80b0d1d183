import { useEffect, useState } from "react";
import { guardClosing } from "../../shell/router.ts";
import { keep, readKept } from "../../ui/kept.ts";
import { Draft, isUnsaved, type Saved } from "./draft.ts";
import { draftKey, type KeptDraft } from "./kept-draft.ts";

/** The draft of a file. What is unsaved in it outlives the view, a reload and a new sign-in. */
export function useDraft({ path, text, revision }: Saved & { path: string }): Draft {
  const key = draftKey(path);
  const [draft] = useState(() => {
    const kept = readKept<KeptDraft>(key);
    return new Draft(path, kept?.saved ?? { text, revision }, kept?.version);
  });
  const state = draft.store.use();

  function store(): void {
    const isKept = isUnsaved(draft.state);
    keep(
      key,
      isKept ? ({ saved: draft.state.saved, version: draft.version } satisfies KeptDraft) : undefined,
    );
    guardClosing(key, isKept);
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
