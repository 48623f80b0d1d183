import "../api/token.ts";
import "./shell.css";
import { lazy, type ReactElement } from "react";
import { isLocked } from "../api/token.ts";
import { ChatPage } from "../chat/chat-page.tsx";
import { InboxPage, useWaits } from "../inbox/inbox-page.tsx";
import { LibraryPage } from "../library/library-page.tsx";
import { RunsPage } from "../run/finding/runs-page.tsx";
import { Notice } from "../ui/feedback.tsx";
import { Boundary } from "./boundary.tsx";
import { GraphPage } from "./graph-page.tsx";
import { Navigation } from "./navigation.tsx";
import { useRoute } from "./router.ts";
import { SignIn } from "./sign-in.tsx";

const RunPage = lazy(async () => ({ default: (await import("../run/run-page.tsx")).RunPage }));
const ComparePage = lazy(async () => ({
  default: (await import("../run/compare/compare-page.tsx")).ComparePage,
}));
const Evaluations = lazy(async () => ({
  default: (await import("../evaluations/evaluations.tsx")).Evaluations,
}));
const UsagePage = lazy(async () => ({ default: (await import("../usage/usage-page.tsx")).UsagePage }));

function Studio(): ReactElement {
  const [section = "graphs", id, view, runId] = useRoute();
  const inbox = useWaits();
  const page = (): ReactElement => {
    if (section === "inbox") return <InboxPage {...inbox} />;
    if (section === "usage") return <UsagePage />;
    if (section === "evaluations") return <Evaluations id={id} run={runId} />;
    if (section === "chat") return <ChatPage />;
    if (section === "runs" && id && view === "compare" && runId)
      return <ComparePage key={runId} ids={[id, runId]} />;
    if (section === "runs") return id ? <RunPage id={id} /> : <RunsPage />;
    return section === "graphs" && id ? (
      <GraphPage path={id} isRun={view === "run"} runId={runId} />
    ) : (
      <LibraryPage />
    );
  };
  return (
    <div className="app">
      <Navigation current={section} waits={inbox.data} />
      <main>
        {inbox.data && inbox.error && <Notice tone="warn">{inbox.error.message}</Notice>}
        <Boundary key={`${section} ${id}`}>{page()}</Boundary>
      </main>
    </div>
  );
}

export function App(): ReactElement {
  return isLocked.use() ? <SignIn /> : <Studio />;
}
