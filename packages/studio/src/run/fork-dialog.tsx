import type { Run } from "@graph/server/internal";
import { type ReactElement, useState } from "react";
import { api, runUrl } from "../api/client.ts";
import { startOnce } from "../api/once.ts";
import { FormDialog } from "../ui/form-dialog.tsx";

interface ForkDialogProps {
  run: Run;
  from: string;
  onForked: (id: string) => void;
  onClose: () => void;
}

export function ForkDialog({ run, from, onForked, onClose }: ForkDialogProps): ReactElement {
  const [usesFile, setUsesFile] = useState(run.path !== undefined);
  const fork = async (): Promise<void> => {
    const path = usesFile ? run.path : undefined;
    const forked = await startOnce(JSON.stringify([run.id, from, path]), (id) =>
      api("POST", runUrl(run.id, "fork"), { id, from, path, wait: false }),
    );
    onForked(forked.id);
  };
  return (
    <FormDialog title={`Fork from ${from}`} verb="Fork" submit={fork} onClose={onClose}>
      <p className="muted">
        A new run keeps the results from before this node's first visit, and does the rest again.
      </p>
      {run.path && (
        <label className="row">
          <input type="checkbox" checked={usesFile} onChange={(event) => setUsesFile(event.target.checked)} />
          Use the graph as it is saved now
        </label>
      )}
    </FormDialog>
  );
}
