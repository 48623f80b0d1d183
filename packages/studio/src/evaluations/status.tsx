import type { EvaluationList } from "@graph/server/internal";
import type { ReactElement } from "react";
import { Badge } from "../ui/feedback.tsx";

type Standing = Pick<EvaluationList["evaluations"][number], "status" | "isIncomplete">;

export function EvaluationStatus({ status, isIncomplete }: Standing): ReactElement {
  if (status === "running") return <Badge tone="accent">Running</Badge>;
  if (status === "stopped") return <Badge tone="warn">Interrupted</Badge>;
  return isIncomplete ? <Badge tone="warn">Stopped at its limit</Badge> : <Badge>Ended</Badge>;
}
