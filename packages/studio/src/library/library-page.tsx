import type { Components, FileList, FileRow } from "@graph/server/internal";
import "./library.css";
import { type ReactElement, useState } from "react";
import { api } from "../api/client.ts";
import { refresh, useAction, useGet } from "../api/hooks.ts";
import { Page } from "../shell/page.tsx";
import { Button } from "../ui/controls.tsx";
import { Empty, LoadFailure, Loading, Notice } from "../ui/feedback.tsx";
import { DeleteDialog, DuplicateDialog, NewDialog } from "./dialogs.tsx";
import { GraphCard } from "./graph-card.tsx";

const POLL_MS = 5000;

type Asked = { verb: "new" } | { verb: "duplicate" | "delete"; file: FileRow };

function NoGraphs({ create, hasSamples }: { create: ReactElement; hasSamples: boolean }): ReactElement {
  const action = useAction();
  const choices = (
    <>
      <div className="row wrap library-start">
        {create}
        {hasSamples && (
          <Button onClick={() => action.run(() => api("POST", "api/samples"))}>Add the samples</Button>
        )}
      </div>
      {action.error && <Notice>{action.error.message}</Notice>}
    </>
  );
  return (
    <Empty icon="graph" title="No graphs in this folder" action={choices}>
      Make one here, or put a graph file in the folder.
      {hasSamples && " The samples are small Loop Designer graphs, each in a file of its own."}
    </Empty>
  );
}

export function LibraryPage(): ReactElement {
  const { data, error } = useGet<FileList>("api/files", POLL_MS);
  const { data: components } = useGet<Components>("api/components");
  const [search, setSearch] = useState("");
  const [asked, ask] = useState<Asked>();
  const files = data?.files ?? [];
  const active = components?.slots.loop?.active === "graph" ? components.graphs.active : null;
  const dialog = { files, onClose: () => ask(undefined) };
  const create = (
    <Button variant="primary" icon="plus" onClick={() => ask({ verb: "new" })}>
      New graph
    </Button>
  );

  const body = (): ReactElement => {
    if (!data) return error ? <LoadFailure error={error} retry={refresh} /> : <Loading />;
    if (files.length === 0) return <NoGraphs create={create} hasSamples={components !== undefined} />;
    const wanted = search.trim().toLowerCase();
    const found = files.filter(({ name, path, description }) =>
      [name, path, description].join("\n").toLowerCase().includes(wanted),
    );
    if (found.length === 0)
      return (
        <Empty icon="graph" title="No graph matches">
          The search looks at names, paths and descriptions.
        </Empty>
      );
    return (
      <div className="page-scroll">
        <ul className="plain-list library">
          {found.map((file) => (
            <GraphCard
              key={file.path}
              file={file}
              isActive={file.id === active}
              onDuplicate={() => ask({ verb: "duplicate", file })}
              onDelete={() => ask({ verb: "delete", file })}
            />
          ))}
        </ul>
      </div>
    );
  };
  const tools = files.length > 0 && (
    <>
      <input
        className="page-tool library-search"
        type="search"
        aria-label="Search graphs"
        placeholder="Search"
        value={search}
        onChange={(event) => setSearch(event.target.value)}
      />
      {create}
    </>
  );
  return (
    <Page title="Graphs" tools={tools}>
      {body()}
      {asked?.verb === "new" && <NewDialog {...dialog} />}
      {asked?.verb === "duplicate" && <DuplicateDialog {...dialog} file={asked.file} />}
      {asked?.verb === "delete" && <DeleteDialog {...dialog} file={asked.file} />}
    </Page>
  );
}
