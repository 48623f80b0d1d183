import type { GraphFile } from "@graph/server/internal";
import { type ReactElement, useEffect, useState } from "react";
import { ApiError, api, fileUrl } from "../api/client.ts";
import { refresh } from "../api/hooks.ts";
import { explainRefusal } from "../api/refusals.ts";
import { Button } from "../ui/controls.tsx";
import { Dialog } from "../ui/dialog.tsx";
import type { Checked } from "./checking/checker.ts";
import type { OpenFile } from "./context.ts";
import type { Draft } from "./draft/draft.ts";
import type { Held } from "./draft/version.ts";

export interface Saving {
  /** Gives whether the file on disk now has all that was typed. */
  save(): Promise<boolean>;
  isBusy: boolean;
  /** The question to ask if the file has changed on disk. */
  dialog?: ReactElement;
}

interface SavingProps {
  draft: Draft;
  file: OpenFile;
  /** The file has been deleted on disk. */
  isGone: boolean;
  checked: Checked;
  showHeld(held: Held): void;
}

export function useSaving({ draft, file, isGone, checked, showHeld }: SavingProps): Saving {
  const [isBusy, setBusy] = useState(false);
  const [conflict, setConflict] = useState<"changed" | "deleted">();

  // What is read during a save may be the save itself.
  useEffect(() => {
    if (!isBusy) draft.follow({ text: file.text, revision: file.revision });
  }, [draft, file]);

  /** A change that fits in is shown before it is saved, since nobody has seen the two together. */
  async function catchUp(): Promise<void> {
    const { text, revision } = await api<GraphFile>("GET", fileUrl(file.path));
    draft.follow({ text, revision });
    if (draft.state.missed.length > 0) setConflict("changed");
    else if (draft.state.text !== text)
      draft.refuse("Not saved yet. Look at the change from disk, and save again.");
  }

  async function write(revision: string | null): Promise<void> {
    const { version } = draft;
    try {
      const written = await api<GraphFile>("PUT", fileUrl(file.path), { text: version.text, revision });
      draft.markSaved(version, written.revision);
    } catch (error) {
      if (!(error instanceof ApiError) || error.body.code !== "file-changed") throw error;
      if (error.body.revision) await catchUp();
      else setConflict("deleted");
    }
  }

  async function attempt(work: () => Promise<void>): Promise<boolean> {
    const { text, saved } = draft.state;
    setConflict(undefined);
    setBusy(true);
    try {
      await work();
    } catch (error) {
      const body = error instanceof ApiError ? error.body : {};
      const first = body.diagnostics?.find(({ severity }) => severity === "error");
      const reason = first?.message ?? body.refused?.map(explainRefusal)[0] ?? (error as Error).message;
      if (body.code === "unknown-graph") setConflict("deleted");
      else draft.refuse(`Not saved. ${reason}`);
    }
    setBusy(false);
    refresh();
    return draft.state.saved !== saved && draft.state.saved.text === text;
  }

  async function save(): Promise<boolean> {
    draft.flush();
    const { text, saved, held, missed } = draft.state;
    if (isBusy) return false;
    if (held[0]) {
      showHeld(held[0]);
      draft.refuse(`Not saved. ${held[0].label}: ${held[0].error}`);
      return false;
    }
    if (text === saved.text && !isGone) return true;
    // If the check here is behind, the server's has the same result.
    const error = checked.text === text && checked.problems.find(({ severity }) => severity === "error");
    if (!error) return attempt(missed.length > 0 ? catchUp : () => write(saved.revision));
    draft.refuse(`Not saved. ${error.message}`);
    return false;
  }

  if (conflict === undefined) return { save, isBusy };
  const isDeleted = conflict === "deleted";
  const close = (): void => setConflict(undefined);
  const load = (): void => {
    close();
    draft.revert();
  };
  const dialog = (
    <Dialog title={isDeleted ? "The file was deleted" : "The file has changed on disk"} onClose={close}>
      <p className="muted">
        {isDeleted
          ? `Something else deleted ${file.path} while you were editing. Nothing has been saved.`
          : `Something else changed ${file.path} in a place where your version differs. Nothing has been saved. Overwriting erases that change. If you load the file, Undo brings your version back.`}
      </p>
      <div className="actions">
        <Button onClick={close}>Cancel</Button>
        {!isDeleted && <Button onClick={load}>Load from disk</Button>}
        <Button
          variant={isDeleted ? "primary" : "danger"}
          onClick={() => attempt(() => write(isDeleted ? null : draft.state.saved.revision))}
        >
          {isDeleted ? "Save it again" : "Overwrite"}
        </Button>
      </div>
    </Dialog>
  );
  return { save, isBusy, dialog };
}
