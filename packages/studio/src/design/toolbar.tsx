import type { Components } from "@graph/server/internal";
import type { ReactElement } from "react";
import { activateGraph } from "../api/activate.ts";
import { refresh, useGet } from "../api/hooks.ts";
import { Button, IconButton } from "../ui/controls.tsx";
import { Badge } from "../ui/feedback.tsx";
import type { Draft } from "./draft/draft.ts";
import type { Saving } from "./saving.tsx";

interface ToolbarProps {
  draft: Draft;
  id: string;
  saving: Saving;
  isUnsaved: boolean;
  /** Absent if the source cannot be hidden. */
  source?: { isShown: boolean; toggle(): void };
}

export function Toolbar({ draft, id, saving, isUnsaved, source }: ToolbarProps): ReactElement {
  const { past, future, isTyping } = draft.state;
  const { data } = useGet<Components>("api/components");
  const isActive = data?.slots.loop?.active === "graph" && data.graphs.active === id;
  const saveAndActivate = async (): Promise<void> => {
    if (await saving.save())
      await activateGraph(id).then(refresh, (error: Error) => draft.refuse(error.message));
  };
  return (
    <div className="design-toolbar row">
      <IconButton
        isHarmless
        icon="undo"
        label="Undo"
        disabled={past.length === 0 && !isTyping}
        onClick={() => draft.undo()}
      />
      <IconButton
        isHarmless
        icon="redo"
        label="Redo"
        disabled={future.length === 0}
        onClick={() => draft.redo()}
      />
      {source && (
        <Button isHarmless variant="ghost" icon="code" aria-pressed={source.isShown} onClick={source.toggle}>
          Source
        </Button>
      )}
      <span className="grow" />
      <span className="row" role="status">
        {isActive && <Badge tone="ok">Active</Badge>}
        <Badge tone={isUnsaved ? "warn" : "neutral"}>{isUnsaved ? "Unsaved" : "Saved"}</Badge>
      </span>
      {!isActive && (
        <Button title="Make this the graph that answers the chat" onClick={saveAndActivate}>
          Activate
        </Button>
      )}
      <Button variant="primary" disabled={!isUnsaved || saving.isBusy} onClick={saving.save}>
        Save
      </Button>
    </div>
  );
}
