import type { FileRow } from "@graph/server/internal";
import type { ReactElement } from "react";
import { activateGraph } from "../api/activate.ts";
import { useAction } from "../api/hooks.ts";
import { draftKey } from "../design/draft/kept-draft.ts";
import { href } from "../shell/router.ts";
import { Button, IconButton } from "../ui/controls.tsx";
import { Badge, Notice } from "../ui/feedback.tsx";
import { count } from "../ui/format.ts";
import { Icon } from "../ui/icon.tsx";
import { useKept } from "../ui/kept.ts";

interface GraphCardProps {
  file: FileRow;
  isActive: boolean;
  onDuplicate: () => void;
  onDelete: () => void;
}

export function GraphCard({ file, isActive, onDuplicate, onDelete }: GraphCardProps): ReactElement {
  const action = useAction();
  const [draft] = useKept<object | null>(draftKey(file.path), null);
  const name = file.name || file.id;
  const isCode = file.format === "typescript";
  return (
    <li className="card graph-card" aria-label={file.path}>
      <div className="row">
        <h2 className="grow truncate">
          <a href={href("graphs", file.path, "design")} title={name}>
            {name}
          </a>
        </h2>
        {file.errors > 0 && <Badge tone="danger">{count(file.errors, "error")}</Badge>}
        {file.valid && file.warnings > 0 && <Badge tone="warn">{count(file.warnings, "warning")}</Badge>}
        {isCode && <Badge>TypeScript</Badge>}
        {draft && <Badge tone="warn">Unsaved</Badge>}
        {isActive && <Badge tone="ok">Active</Badge>}
      </div>
      <p className="muted graph-description">
        {file.unreadable ?? (file.description || (file.unchecked && "Its code is loaded when you open it."))}
      </p>
      <p className="row muted small">
        <code className="grow truncate">{file.path}</code>
        {file.valid && !file.unchecked && count(file.nodes, "node")}
      </p>
      {action.error && <Notice>{action.error.message}</Notice>}
      <div className="graph-actions">
        {!file.unreadable && (
          <a className="button ghost" href={href("graphs", file.path, "run")}>
            <Icon name="play" />
            Run
          </a>
        )}
        {isActive ? (
          <a className="button ghost" href={href("chat")}>
            <Icon name="chat" />
            Chat
          </a>
        ) : (
          <Button
            variant="ghost"
            icon="check"
            title="Let this graph answer in the chat"
            disabled={!file.valid}
            onClick={() => action.run(() => activateGraph(file.id))}
          >
            Activate
          </Button>
        )}
        <span className="grow" />
        {!isCode && <IconButton icon="copy" label="Duplicate" disabled={!file.valid} onClick={onDuplicate} />}
        {!isCode && <IconButton icon="trash" label="Delete" onClick={onDelete} />}
      </div>
    </li>
  );
}
