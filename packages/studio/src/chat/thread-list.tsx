import type { FileRow, ThreadList as Threads } from "@graph/server/internal";
import { type ReactElement, useState } from "react";
import { useAction, useGet } from "../api/hooks.ts";
import { ConfirmDialog } from "../ui/confirm-dialog.tsx";
import { Button, IconButton } from "../ui/controls.tsx";
import { Notice } from "../ui/feedback.tsx";
import { when } from "../ui/format.ts";
import { deleteThread, openThread } from "./old-threads.ts";

const PAGE = 30;

type Row = Threads["threads"][number];

interface PageProps {
  cursor?: string;
  current: string | undefined;
  onOpen(thread: Row): void;
  onDelete(thread: Row): void;
}

const titleOf = ({ preview, id }: Row): string => preview?.trim() || id;

/** Each page begins where the one before it now ends, so none is repeated or missed when threads move up. */
function Rows({ cursor = "", ...props }: PageProps): ReactElement | undefined {
  const { data, error } = useGet<Threads>(`api/threads?limit=${PAGE}&cursor=${cursor}`);
  const [showsMore, setShowsMore] = useState(false);
  if (!data)
    return (
      error && (
        <li>
          <Notice>{error.message}</Notice>
        </li>
      )
    );
  if (!cursor && data.threads.length === 0)
    return <li className="muted small">Your chats will be listed here.</li>;
  return (
    <>
      {data.threads.map((thread) => (
        <li key={thread.id} className="chat-thread">
          <button
            type="button"
            title={thread.id}
            aria-current={thread.id === props.current}
            onClick={() => props.onOpen(thread)}
          >
            <span className="truncate" dir="auto">
              {titleOf(thread)}
            </span>
            <span className="truncate muted small">
              {[thread.updatedAt > 0 && when(thread.updatedAt), thread.graph].filter(Boolean).join(" · ")}
            </span>
          </button>
          <IconButton
            isHarmless
            icon="trash"
            label={`Delete “${titleOf(thread)}”`}
            onClick={() => props.onDelete(thread)}
          />
        </li>
      ))}
      {data.next &&
        (showsMore ? (
          <Rows {...props} cursor={data.next} />
        ) : (
          <li>
            <Button isHarmless variant="ghost" onClick={() => setShowsMore(true)}>
              Show older chats
            </Button>
          </li>
        ))}
    </>
  );
}

interface ThreadListProps {
  current: string | undefined;
  files: FileRow[];
  /** Only a narrow window hides it. */
  isOpen: boolean;
  onChosen(): void;
}

export function ThreadList({ current, files, isOpen, onChosen }: ThreadListProps): ReactElement {
  const action = useAction();
  const [doomed, setDoomed] = useState<Row>();
  return (
    <section className="chat-threads stack" aria-label="Chats" data-open={isOpen}>
      <h2 className="eyebrow">Chats</h2>
      {action.error && <Notice>{action.error.message}</Notice>}
      <ul>
        <Rows
          current={current}
          onOpen={(thread) => action.run(() => openThread(thread, files).then(onChosen))}
          onDelete={setDoomed}
        />
      </ul>
      {doomed && (
        <ConfirmDialog
          title="Delete this chat?"
          verb="Delete"
          onConfirm={() => deleteThread(doomed.id)}
          onClose={() => setDoomed(undefined)}
        >
          <p className="plain-text" dir="auto">
            “{titleOf(doomed)}”
          </p>
          <p>Its messages and all of its runs are removed for good. A run in progress is cancelled.</p>
        </ConfirmDialog>
      )}
    </section>
  );
}
