import type { FileRow, GraphFile } from "@graph/server/internal";
import { type ReactElement, useState } from "react";
import { ApiError, api, fileUrl } from "../api/client.ts";
import { navigate } from "../shell/router.ts";
import { Field } from "../ui/controls.tsx";
import { FormDialog } from "../ui/form-dialog.tsx";
import { STARTERS } from "./starters.ts";

interface DialogProps {
  files: FileRow[];
  onClose: () => void;
}

/** Writes a new file, never over another. */
async function create(
  files: FileRow[],
  { folder = "", name, extension, text }: { folder?: string; name: string; extension: string; text: string },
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
  await api("PUT", fileUrl(path), { text, revision: null }).catch((error) => {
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
  const submit = async (): Promise<void> =>
    navigate("graphs", await create(files, { name, extension, text: starter.text(name) }), "design");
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

/** Graphs of one name share their memory, so a copy that states a name gets its own. */
async function renamed({ text, path }: GraphFile, name: string): Promise<string> {
  const { renameGraph } = await import("./rename.ts");
  return renameGraph(text, path, name);
}

export function DuplicateDialog({ file, files, onClose }: DialogProps & { file: FileRow }): ReactElement {
  // The copy goes beside the original, where its relative paths still hold.
  const [, folder = "", stem = "", extension = ""] =
    /^(.*\/)?(.*?)((?:\.graph)?\.\w+)$/.exec(file.path) ?? [];
  const [typed, setTyped] = useState(`${stem}-copy`);
  const name = typed.trim();
  const submit = async (): Promise<unknown> => {
    const text = await renamed(await api<GraphFile>("GET", fileUrl(file.path)), name);
    return create(files, { folder, name, extension, text });
  };
  return (
    <FormDialog title={`Duplicate ${file.name}`} verb="Duplicate" submit={submit} onClose={onClose}>
      <NameField name={typed} path={folder + name + extension} onChange={setTyped} />
    </FormDialog>
  );
}

export function DeleteDialog({ file, onClose }: { file: FileRow; onClose: () => void }): ReactElement {
  const submit = (): Promise<unknown> =>
    api("DELETE", `${fileUrl(file.path)}?revision=${encodeURIComponent(file.revision)}`);
  return (
    <FormDialog title={`Delete ${file.name}?`} verb="Delete" isDangerous submit={submit} onClose={onClose}>
      <p>
        <code>{file.path}</code> is removed from the folder for good. Its runs are kept.
      </p>
    </FormDialog>
  );
}
