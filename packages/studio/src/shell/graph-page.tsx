import type { FileList } from "@graph/server/internal";
import { lazy, type ReactElement } from "react";
import { refresh, useGet } from "../api/hooks.ts";
import { draftKey } from "../design/draft/kept-draft.ts";
import { Badge, Empty, LoadFailure, Loading } from "../ui/feedback.tsx";
import { useKept } from "../ui/kept.ts";
import { Boundary } from "./boundary.tsx";
import { Page } from "./page.tsx";
import { href } from "./router.ts";

const DesignView = lazy(async () => ({ default: (await import("../design/design-view.tsx")).DesignView }));
const RunView = lazy(async () => ({ default: (await import("../run/run-view.tsx")).RunView }));

interface GraphPageProps {
  path: string;
  isRun: boolean;
  runId?: string;
}

export function GraphPage({ path, isRun, runId }: GraphPageProps): ReactElement {
  const { data, error } = useGet<FileList>("api/files");
  const file = data?.files.find((each) => each.path === path);
  const [draft] = useKept<object | null>(draftKey(path), null);
  const view = (): ReactElement => {
    if (file?.unreadable)
      return (
        <Empty icon="alert" title="This file cannot be read">
          {file.unreadable}
          {draft && " Your unsaved changes are kept until then."}
        </Empty>
      );
    // It holds a draft, which must outlive the file.
    if (!isRun) return <DesignView path={path} />;
    if (file) return <RunView file={file} runId={runId} />;
    if (!data) return error ? <LoadFailure error={error} retry={refresh} /> : <Loading />;
    return (
      <Empty
        icon="graph"
        title="This graph is not in the folder"
        action={
          <a className="button" href={href("graphs")}>
            See all graphs
          </a>
        }
      >
        {path} may have been moved or deleted. Its runs are still under Runs.
      </Empty>
    );
  };
  const tools = (
    <>
      <code className="muted grow truncate page-note">{path}</code>
      {isRun && draft && <Badge tone="warn">Runs without your unsaved changes</Badge>}
      <nav className="segmented page-tool" aria-label="View">
        <a href={href("graphs", path, "design")} aria-current={isRun ? undefined : "page"}>
          Design
        </a>
        <a href={href("graphs", path, "run")} aria-current={isRun ? "page" : undefined}>
          Run
        </a>
      </nav>
    </>
  );
  return (
    <Page title={file?.name || path} parent={{ label: "Graphs", href: href("graphs") }} tools={tools}>
      <Boundary key={`${isRun} ${path}`}>{view()}</Boundary>
    </Page>
  );
}
