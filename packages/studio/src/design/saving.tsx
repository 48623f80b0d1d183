import type { GraphFile } from "@graph/server/internal";
import { type ReactElement, useEffect, useState } from "react";
import { ApiError, api, fileUrl } from "../api/client.ts";
import { refresh } from "../api/hooks.ts";
import { Button } from "../ui/controls.tsx";
import { Dialog } from "../ui/dialog.tsx";
import type { Checked } from "./checking/checker.ts";
import type { Draft } from "./draft.ts";

export interface Saving {
  /** Gives whether the file on disk now has the draft's text. */
  save(): Promise<boolean>;
  isBusy: boolean;
  /** The question to ask if the file has changed on disk. */
  dialog?: ReactElement;
}

export function useSaving(draft: Draft, file: GraphFile, checked: Checked): Saving {
  const [isBusy, setBusy] = useState(false);
  /** The revision on disk, which is null if the file is gone. */
  const [conflict, setConflict] = useState<string | null>();

  // A draft without changes follows the file.
  useEffect(() => {
    const { text, saved, isTyping } = draft.state;
    if (file.revision !== saved.revision && text === saved.text && !isTyping)
      draft.load({ text: file.text, revision: file.revision });
  }, [draft, file]);

  async function write(revision: string | null): Promise<boolean> {
    const { text } = draft.state;
    setConflict(undefined);
    setBusy(true);
    try {
      const written = await api<GraphFile>("PUT", fileUrl(file.path), { text, revision });
      draft.markSaved({ text, revision: written.revision });
      return true;
    } catch (error) {
      const body = error instanceof ApiError ? error.body : {};
      const first = body.diagnostics?.find(({ severity }) => severity === "error");
      if (body.code === "file-changed") setConflict(body.revision ?? null);
      else draft.refuse(`Not saved. ${first?.message ?? (error as Error).message}`);
      return false;
    } finally {
      setBusy(false);
      refresh();
    }
  }

  async function save(): Promise<boolean> {
    draft.flush();
    const { text, saved } = draft.state;
    if (isBusy) return false;
    if (text === saved.text) return true;
    // If the check here is behind, the server's has the same result.
    const error = checked.text === text && checked.problems.find(({ severity }) => severity === "error");
    if (!error) return write(saved.revision);
    draft.refuse(`Not saved. ${error.message}`);
    return false;
  }

  async function takeTheirs(): Promise<void> {
    setConflict(undefined);
    await api<GraphFile>("GET", fileUrl(file.path)).then(
      ({ text, revision }) => draft.load({ text, revision }),
      (error: Error) => draft.refuse(error.message),
    );
  }

  if (conflict === undefined) return { save, isBusy };
  const isGone = conflict === null;
  const dialog = (
    <Dialog
      title={isGone ? "The file was deleted" : "The file has changed on disk"}
      onClose={() => setConflict(undefined)}
    >
      <p className="muted">
        Something else {isGone ? "deleted" : "changed"} {file.path} while you were editing. Nothing has been
        saved.
        {!isGone && " If you load it, Undo brings your version back."}
      </p>
      <div className="actions">
        <Button onClick={() => setConflict(undefined)}>Cancel</Button>
        {!isGone && <Button onClick={takeTheirs}>Load from disk</Button>}
        <Button variant={isGone ? "primary" : "danger"} onClick={() => write(conflict)}>
          {isGone ? "Save it again" : "Overwrite"}
        </Button>
      </div>
    </Dialog>
  );
  return { save, isBusy, dialog };
}
