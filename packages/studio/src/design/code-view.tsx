import type { Checked, GraphFile } from "@graph/server/internal";
import { type ReactElement, useEffect, useState } from "react";
import { api, fileUrl } from "../api/client.ts";
import { type Loaded, refresh, useGet } from "../api/hooks.ts";
import { PlanCanvas } from "../canvas/plan-canvas.tsx";
import { Empty, LoadFailure, Loading, Notice } from "../ui/feedback.tsx";
import { Checks } from "./checks.tsx";
import "./design.css";

/** A graph in TypeScript, which the server checks and the page only draws. */
export function CodeView({ path }: { path: string }): ReactElement {
  const { data: file, error } = useGet<GraphFile>(fileUrl(path));
  const [{ data: checked, error: failure }, setChecked] = useState<Loaded<Checked>>({});
  useEffect(() => {
    if (!file) return;
    let isCurrent = true;
    api<Checked>("POST", "api/validate", { path: file.path }).then(
      (data) => isCurrent && setChecked({ data }),
      (error: Error) => isCurrent && setChecked({ error }),
    );
    return () => {
      isCurrent = false;
    };
  }, [file]);
  const problem = error ?? failure;
  if (problem) return <LoadFailure error={problem} retry={refresh} />;
  if (!file || !checked) return <Loading />;
  const { plan, bounds, diagnostics: problems } = checked;
  return (
    <div className="design design-code">
      <Notice tone="neutral">
        This graph is written in TypeScript. Change it in your editor, and it is drawn again when you come
        back.
      </Notice>
      <div className="design-canvas">
        {plan ? (
          <PlanCanvas plan={plan} />
        ) : (
          <Empty icon="alert" title="Nothing to draw yet">
            The diagram appears once the errors in the file are fixed.
          </Empty>
        )}
      </div>
      <Checks
        file={path}
        revision={plan ? file.revision : undefined}
        checked={{ text: file.text, problems, plan: plan ?? undefined, bounds: bounds ?? undefined }}
      />
    </div>
  );
}
