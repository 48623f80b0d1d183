import "./evaluations.css";
import { lazy, type ReactElement } from "react";
import { EvaluationPage } from "./evaluation-page.tsx";
import { ListPage } from "./list-page.tsx";

const RowRunPage = lazy(async () => ({ default: (await import("./row-run-page.tsx")).RowRunPage }));

export function Evaluations({ id, run }: { id?: string; run?: string }): ReactElement {
  if (id === undefined) return <ListPage />;
  return run === undefined ? <EvaluationPage id={id} /> : <RowRunPage key={run} id={id} run={run} />;
}
