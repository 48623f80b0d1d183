import type { Components, FileList, Run } from "@graph/server/internal";
import "./chat.css";
import { type ReactElement, useState } from "react";
import { runUrl } from "../api/client.ts";
import { refresh, useAction, useGet } from "../api/hooks.ts";
import { isOver } from "../api/use-run.ts";
import { TurnRecord, useTurnRecord } from "../run/turn-record.tsx";
import { Page } from "../shell/page.tsx";
import { href } from "../shell/router.ts";
import { Button } from "../ui/controls.tsx";
import { Empty, LoadFailure, Loading, Notice } from "../ui/feedback.tsx";
import { ComponentsForm } from "./components-form.tsx";
import { Composer } from "./composer.tsx";
import { startAgain, type Turn, useChat } from "./conversation.ts";
import { loadEarlier } from "./old-threads.ts";
import { Reply } from "./reply.tsx";
import { ThreadList } from "./thread-list.tsx";

function Turns({ turns, hasEarlier }: { turns: Turn[]; hasEarlier: boolean }): ReactElement {
  const action = useAction();
  return (
    <div className="chat-turns" role="log" aria-label="Conversation">
      {hasEarlier && (
        <Button isHarmless variant="ghost" onClick={() => action.run(loadEarlier)}>
          Show earlier turns
        </Button>
      )}
      {action.error && <Notice>{action.error.message}</Notice>}
      {turns.map((turn, at) => (
        <article key={turn.run ?? at} className="stack">
          <p className="chat-message plain-text" dir="auto">
            {turn.message}
          </p>
          <Reply turn={turn} />
          {turn.run && (
            <a className="chat-source" href={href("runs", turn.run)}>
              {[turn.graph, turn.mode !== "real" && turn.mode, "open run"].filter(Boolean).join(" · ")}
            </a>
          )}
        </article>
      ))}
    </div>
  );
}

export function ChatPage(): ReactElement {
  const { data: components, error } = useGet<Components>("api/components");
  const { data: library, error: libraryError } = useGet<FileList>("api/files");
  const { thread, turns, earlier, graphId } = useChat();
  // Only a narrow window hides them.
  const [panel, setPanel] = useState<"threads" | "settings">();
  const toggleOf = (name: typeof panel) => ({
    isHarmless: true,
    "aria-expanded": panel === name,
    onClick: () => setPanel(panel === name ? undefined : name),
  });
  const last = turns.at(-1);
  const open = last && last.answer === undefined ? last.run : undefined;
  const lastRun = useGet<Run>(open && runUrl(open));
  const pending = (lastRun.data ? isOver(lastRun.data.status) : lastRun.error) ? undefined : open;
  const record = useTurnRecord(last?.run);

  const failure = error ?? libraryError;
  if (!components || !library)
    return (
      <Page title="Chat">{failure ? <LoadFailure error={failure} retry={refresh} /> : <Loading />}</Page>
    );
  const { files } = library;
  const loop = graphId === undefined ? components.slots.loop?.active : "graph";
  const active =
    loop === "graph" ? files.find(({ id }) => id === (graphId ?? components.graphs.active)) : undefined;
  const welcome =
    loop === "graph" && !active ? (
      <Empty icon="chat" title="No graph is active">
        Activate one under Graphs, or choose it in this page's settings.
      </Empty>
    ) : (
      <Empty icon="chat" title={`Chat with ${active?.name ?? `the ${loop} loop`}`}>
        {active?.description || "Each message starts a run, which you can open to see how it went."}
      </Empty>
    );
  return (
    <Page
      title="Chat"
      tools={
        <>
          <span className="grow" />
          <Button className="chat-threads-toggle" icon="chat" {...toggleOf("threads")}>
            Chats
          </Button>
          <Button className="chat-toggle" icon="settings" {...toggleOf("settings")}>
            Settings
          </Button>
          <Button className="chat-new" icon="plus" disabled={thread === undefined} onClick={startAgain}>
            New chat
          </Button>
        </>
      }
    >
      <div className="chat">
        <ThreadList
          current={thread}
          files={files}
          isOpen={panel === "threads"}
          onChosen={() => setPanel(undefined)}
        />
        <div className="chat-scroll" key={thread}>
          {last ? <Turns turns={turns} hasEarlier={earlier !== undefined} /> : welcome}
        </div>
        <Composer pending={pending} />
        <div className="chat-side stack" data-open={panel === "settings"}>
          <ComponentsForm components={components} files={files} active={active} />
          {record && <TurnRecord record={record} />}
        </div>
      </div>
    </Page>
  );
}
