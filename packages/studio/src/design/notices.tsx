import type { ReactElement, ReactNode } from "react";
import { Button, IconButton } from "../ui/controls.tsx";
import { Notice, type Tone } from "../ui/feedback.tsx";
import type { Draft } from "./draft/draft.ts";

const NEWS = {
  disk: "The file changed on disk, and that change is shown here.",
  merged: "The file changed on disk, and that change is shown here with your unsaved changes.",
  restored: "Your unsaved changes are back.",
};

interface LineProps {
  tone: Tone;
  children: ReactNode;
  action?: [label: string, act: () => void];
  onDismiss?(): void;
}

function Line({ tone, children, action, onDismiss }: LineProps): ReactElement {
  return (
    <Notice tone={tone}>
      <div className="row">
        <div className="grow design-said">
          <span>{children}</span>
          {action && <Button onClick={action[1]}>{action[0]}</Button>}
        </div>
        {onDismiss && <IconButton icon="close" label="Dismiss" onClick={onDismiss} />}
      </div>
    </Notice>
  );
}

interface NoticesProps {
  draft: Draft;
  isGone: boolean;
  /** The diagram is of an earlier text. */
  isOutdated: boolean;
}

/** What has happened to the draft, over the diagram. */
export function Notices({ draft, isGone, isOutdated }: NoticesProps): ReactElement {
  const { news, missed, remark, refusal } = draft.state;
  const offer = remark?.offer;
  return (
    <div className="design-notices stack">
      {isOutdated && <Line tone="warn">The source has an error. This is the graph from before it.</Line>}
      {isGone && <Line tone="warn">The file was deleted on disk. Save it to have it again.</Line>}
      {missed.length > 0 && (
        <Line tone="warn" action={["Use the file on disk", () => draft.revert()]}>
          The file changed on disk, in a place where this version differs. Saving will ask which to keep.
        </Line>
      )}
      {news && (
        <Line
          tone="accent"
          action={news === "restored" ? ["Discard them", () => draft.revert()] : undefined}
          onDismiss={() => draft.dismiss("news")}
        >
          {NEWS[news]}
        </Line>
      )}
      {remark && (
        <Line
          tone={remark.isWarning ? "warn" : "accent"}
          action={offer && [offer.label, () => draft.edit(offer.edits)]}
          onDismiss={() => draft.dismiss("remark")}
        >
          {remark.message}
        </Line>
      )}
      {refusal && (
        <Line tone="danger" onDismiss={() => draft.dismiss("refusal")}>
          {refusal}
        </Line>
      )}
    </div>
  );
}
