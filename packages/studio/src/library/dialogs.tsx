import type { FileRow } from "@graph/server/internal";
import { type ReactElement, useState } from "react";
import { ApiError, api, fileUrl } from "../api/client.ts";
import { draftKey, keepDraft } from "../design/draft/kept-draft.ts";
import { navigate } from "../shell/router.ts";
import { ConfirmDialog } from "../ui/confirm-dialog.tsx";
import { Field } from "../ui/controls.tsx";
import { Notice } from "../ui/feedback.tsx";
import { FormDialog } from "../ui/form-dialog.tsx";
import { readKept } from "../ui/kept.ts";
import { STARTERS } from "./starters.ts";

interface DialogProps {
  files: FileRow[];
  onClose: () => void;
}

interface NewFile {
  folder?: string;
  name: string;
  extension: string;
}

/** Has `write` make a new file, if its name is good and free. */
async function create(
  files: FileRow[],
  { folder = "", name, extension }: NewFile,
  write: (path: string) => Promise<unknown>,
): Promise<string> {
  // Loop Designer's ids are ASCII.
  const isLegal = extension === ".json" ? /^[A-Za-z0-9][\w-]*$/ : /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_ -]*$/u;
  if (!isLegal.test(name))
    throw new Error(
      `Use ${extension === ".json" ? "A to Z" : "letters, spaces"}, digits, "-" and "_" in the name, and start it with a letter or a digit.`,
    );
  const path = folder + name + extension;
  const taken = new Error(`The name "${name}" is taken. Choose another.`);
  if (files.some(({ id }) => id === folder + name)) throw taken;
  await write(path).catch((error) => {
    throw error instanceof ApiError && error.body.code === "file-changed" ? taken : error;
  });
  return path;
}

function NameField({
  name,
  path,
  onChange,
}: {
  name: string;
  path: string;
  onChange: (name: string) => void;
}): ReactElement {
  return (
    <Field label="Name" hint={name.trim() ? `Saved as ${path}` : "It is also the name of the file."}>
      {(control) => (
        <input
          {...control}
          required
          autoComplete="off"
          value={name}
          onChange={(event) => onChange(event.target.value)}
        />
      )}
    </Field>
  );
}

export function NewDialog({ files, onClose }: DialogProps): ReactElement {
  const [typed, setTyped] = useState("");
  const [starter, setStarter] = useState(STARTERS[0]);
  const [name, { extension }] = [typed.trim(), starter];
  const write = (path: string): Promise<unknown> =>
    api("PUT", fileUrl(path), { text: starter.text(name), revision: null });
  const submit = async (): Promise<void> =>
    navigate("graphs", await create(files, { name, extension }, write), "design");
  return (
    <FormDialog title="New graph" verb="Create" submit={submit} onClose={onClose}>
      <NameField name={typed} path={name + extension} onChange={setTyped} />
      <fieldset className="starters">
        <legend>Start from</legend>
        {STARTERS.map((each) => (
          <label key={each.label} className="row">
            <input type="radio" name="starter" checked={each === starter} onChange={() => setStarter(each)} />
            {each.label}
          </label>
        ))}
      </fieldset>
    </FormDialog>
  );
}

export function DuplicateDialog({ file, files, onClose }: DialogProps & { file: FileRow }): ReactElement {
  // The copy goes beside the original, where its relative paths still hold.
  const [, folder = "", stem = "", extension = ""] =
    /^(.*\/)?(.*?)((?:\.graph)?\.\w+)$/.exec(file.path) ?? [];
  const [typed, setTyped] = useState(`${stem}-copy`);
  const name = typed.trim();
  const submit = (): Promise<unknown> =>
    create(files, { folder, name, extension }, () => api("POST", "api/duplicate", { path: file.path, name }));
  return (
    <FormDialog title={`Duplicate ${file.name}`} verb="Duplicate" submit={submit} onClose={onClose}>
      <NameField name={typed} path={folder + name + extension} onChange={setTyped} />
      <p className="muted small">If it has a mock script or tests, the copy gets its own.</p>
    </FormDialog>
  );
}

export function DeleteDialog({ file, files, onClose }: DialogProps & { file: FileRow }): ReactElement {
  // `file` is as it was when the dialog opened, so that a later edit is not deleted unseen.
  const { usedBy } = files.find(({ path }) => path === file.path) ?? file;
  async function remove(): Promise<void> {
    await api("DELETE", `${fileUrl(file.path)}?revision=${encodeURIComponent(file.revision)}`);
    // It would turn up in the next graph of that name.
    keepDraft(file.path, undefined);
  }
  return (
    <ConfirmDialog title={`Delete ${file.name}?`} verb="Delete" onConfirm={remove} onClose={onClose}>
      <p>
        <code>{file.path}</code> is removed from the folder for good. Its runs, mock script and tests are
        kept.
      </p>
      {readKept(draftKey(file.path)) !== undefined && (
        <Notice tone="warn">Your unsaved changes go with it.</Notice>
      )}
      {usedBy.length > 0 && (
        <Notice tone="warn">
          {usedBy.length === 1 ? "This graph uses it" : "These graphs use it"}, and will stop working:
          <ul className="graph-users">
            {usedBy.map((path) => (
              <li key={path}>
                <code>{path}</code>
              </li>
            ))}
          </ul>
        </Notice>
      )}
    </ConfirmDialog>
  );
}
