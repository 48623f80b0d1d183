import type { Run } from "@graph/server/internal";
import type { ReactElement } from "react";
import { runUrl } from "../api/client.ts";
import { useGet } from "../api/hooks.ts";
import { Page } from "../shell/page.tsx";
import { href, navigate } from "../shell/router.ts";
import { RunPanel } from "./run-panel.tsx";

/** A run by itself, which works whether or not its graph's file is still there. */
export function RunPage({ id }: { id: string }): ReactElement {
  const { data: run } = useGet<Run>(runUrl(id));
  const tools = run?.path && (
    <a className="button page-tool" href={href("graphs", run.path, "run", id)}>
      Open graph
    </a>
  );
  return (
    <Page title={run?.graph ?? id} parent={{ label: "Runs", href: href("runs") }} tools={tools}>
      <RunPanel id={id} onForked={(fork) => navigate("runs", fork)} />
    </Page>
  );
}
