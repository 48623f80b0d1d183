import type { RunStatus } from "@graph/runtime";
import type { ReactElement } from "react";
import { Badge, type Tone } from "../ui/feedback.tsx";
import type { VisitStatus } from "./record.ts";

export const STATUSES: Record<RunStatus | VisitStatus, { label: string; tone: Tone }> = {
  running: { label: "Running", tone: "accent" },
  paused: { label: "Waiting", tone: "warn" },
  waiting: { label: "Waiting", tone: "warn" },
  ok: { label: "Succeeded", tone: "ok" },
  done: { label: "Done", tone: "ok" },
  kept: { label: "Kept", tone: "neutral" },
  failed: { label: "Failed", tone: "danger" },
  cancelled: { label: "Cancelled", tone: "neutral" },
  stopped: { label: "Stopped", tone: "neutral" },
  skipped: { label: "Skipped", tone: "neutral" },
};

export function Status({ status }: { status: RunStatus | VisitStatus }): ReactElement {
  return <Badge tone={STATUSES[status].tone}>{STATUSES[status].label}</Badge>;
}
