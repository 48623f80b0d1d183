import type { Checked, FileRow } from "@graph/server/internal";
import { type ReactElement, useEffect, useState } from "react";
import { api } from "../api/client.ts";
import type { Loaded } from "../api/hooks.ts";
import { PlanCanvas } from "../canvas/plan-canvas.tsx";
import { href, navigate } from "../shell/router.ts";
import { Empty, Loading, Notice } from "../ui/feedback.tsx";
import { History } from "./history.tsx";
import { RunPanel } from "./run-panel.tsx";
import { StartForm } from "./start-form.tsx";

function useChecked({ path, revision }: FileRow): Loaded<Checked> {
  const [state, setState] = useState<Loaded<Checked>>({});
  useEffect(() => {
    let isCurrent = true;
    api<Checked>("POST", "api/validate", { path }).then(
      (data) => isCurrent && setState({ data }),
      (error: Error) => isCurrent && setState({ error }),
    );
    return () => {
      isCurrent = false;
    };
  }, [path, revision]);
  return state;
}

function Mistakes({ path, checked }: { path: string; checked: Checked }): ReactElement {
  const first = checked.diagnostics.find(({ severity }) => severity === "error");
  return (
    <Empty
      icon="alert"
      title="This graph cannot run yet"
      action={
        <a className="button" href={href("graphs", path, "design")}>
          {checked.format === "typescript" ? "See all its problems" : "Fix it in Design"}
        </a>
      }
    >
      {first && `Line ${first.line}: ${first.message}`}
    </Empty>
  );
}

/** A graph's form and history, and beside them one of its runs or, without one, its diagram. */
export function RunView({ file, runId }: { file: FileRow; runId?: string }): ReactElement {
  const { path } = file;
  const { data: checked, error } = useChecked(file);
  const main = (): ReactElement => {
    if (runId)
      return <RunPanel key={runId} id={runId} onForked={(id) => navigate("graphs", path, "run", id)} />;
    if (!checked) return error ? <Empty icon="alert" title="This graph could not be checked" /> : <Loading />;
    return checked.plan ? (
      <div className="run-canvas">
        <PlanCanvas plan={checked.plan} />
      </div>
    ) : (
      <Mistakes path={path} checked={checked} />
    );
  };
  return (
    <div className="run-view">
      <div className="run-side">
        {error && <Notice>{error.message}</Notice>}
        {checked?.plan && (
          <StartForm path={path} plan={checked.plan} mockFile={checked.mockFile} runId={runId} />
        )}
        <History file={file} current={runId} />
      </div>
      {main()}
    </div>
  );
}
