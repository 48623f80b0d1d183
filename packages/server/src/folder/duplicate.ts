import { posix } from "node:path";
import { graphFileOfTest } from "@graph/runtime/internal";
import { type Edit, editSource } from "@graph/spec/edit";
import { GraphError } from "@graph/spec/errors";
import { readDocument, triggersOf } from "@graph/spec/internal";
import { getMember, isList, isObject, type Json } from "@graph/spec/json";
import type { Folder } from "./folder.ts";
import { type Gatekeeper, refuseModule } from "./gatekeeper.ts";
import { ENDING, type GraphFiles, validGraph } from "./graph-files.ts";

const { basename, dirname, join, relative } = posix;

/** A file's path, and its copy's. */
type Pair = readonly [from: string, to: string];

const valueIn = (text: string, path: string): Json => readDocument(text, path, [])?.document.value ?? null;

/** The files that `graph test` would run against this graph. */
async function testsOf(folder: Folder, graph: string): Promise<string[]> {
  const tests: string[] = [];
  for (const file of await folder.files()) {
    if (!/\.test\.ya?ml$/.test(file) || !folder.contains(file)) continue;
    let named: Json | undefined;
    try {
      named = getMember(valueIn(folder.read(file) ?? "", file), "graph");
    } catch {
      // Its name may still say whose it is. Another graph's unreadable test must not stop the copy.
    }
    const tested = await graphFileOfTest(folder.absolute(file), named);
    if (tested !== undefined && folder.relative(tested) === graph) tests.push(file);
  }
  return tests;
}

/** Each text under a `mock` key, alone or in a list, with its place. */
function* mockFilesIn(value: Json, path: Edit["path"] = []): Generator<[Edit["path"], string]> {
  if (isList(value)) for (const [index, item] of value.entries()) yield* mockFilesIn(item, [...path, index]);
  else if (isObject(value))
    for (const [key, item] of Object.entries(value)) yield* mockFilesIn(item, [...path, key]);
  else if (
    typeof value === "string" &&
    /^mocks?$/.test(path.findLast((step) => typeof step === "string") ?? "")
  )
    yield [path, value];
}

/** The text of a test, with the copies in place of the graph and the mock script that it names. */
function repointed(folder: Folder, test: string, graph: string, mock: Pair | undefined): string {
  const text = folder.read(test) ?? "";
  const value = valueIn(text, test);
  const pointAt = (path: Edit["path"], file: string): Edit => ({
    op: "set",
    path,
    value: relative(`/${dirname(test)}`, `/${file}`),
  });
  const edits = typeof getMember(value, "graph") === "string" ? [pointAt(["graph"], graph)] : [];
  for (const [path, file] of mockFilesIn(value))
    if (mock && join(dirname(test), file) === mock[0]) edits.push(pointAt(path, mock[1]));
  return edits.length > 0 ? editSource(text, edits) : text;
}

/** Copies a graph with its mock script and tests, each beside its original so that relative paths hold. Gives the new paths. */
export async function duplicate(
  graphFiles: GraphFiles,
  gatekeeper: Gatekeeper,
  path: string,
  name: string,
): Promise<string[]> {
  const { folder } = graphFiles;
  refuseModule(path);
  const original = await graphFiles.get(path);
  validGraph(original);
  if (name === "" || name.includes("/"))
    throw new GraphError("invalid-path", `"${name}" is not a file's name. A copy goes beside its original.`);
  const stem = basename(path).replace(ENDING, "");
  const copyOf = (file: string): string => {
    const old = basename(file);
    return folder.check(
      join(dirname(file), name + (old.startsWith(`${stem}.`) ? old.slice(stem.length) : `.${old}`)),
    );
  };
  const taken = (file: string): GraphError =>
    new GraphError("id-taken", `The name "${name}" is taken by "${file}". Choose another.`);

  const copy = copyOf(path);
  // Graphs of one id share a mock script, so the other would get this one's.
  const namesake = await graphFiles.byId(copy.replace(ENDING, ""));
  if (namesake) throw taken(namesake.path);

  const companions = new Map<string, string>();
  const script = graphFiles.mockFile(path);
  const mock: Pair | undefined = script === null ? undefined : [script, copyOf(script)];
  if (mock) companions.set(mock[1], folder.read(mock[0]) ?? "");
  for (const test of await testsOf(folder, path)) {
    if (companions.has(copyOf(test))) throw taken(copyOf(test));
    companions.set(copyOf(test), repointed(folder, test, copy, mock));
  }
  // Deleting an earlier copy leaves these behind. They are in the way only if they differ.
  for (const [file, text] of companions) if ((folder.read(file) ?? text) !== text) throw taken(file);
  const stray = graphFiles.mockFile(copy);
  if (stray !== null && !companions.has(stray)) throw taken(stray);

  // Graphs of one name share their memory, so a copy that states a name gets its own.
  const isNamed = isObject(original.value) && original.value.name !== undefined;
  const edits: Edit[] = isNamed ? [{ op: "set", path: ["name"], value: name }] : [];
  // A copy that kept its triggers would do all of the original's work a second time.
  if (triggersOf(original.graph).length > 0) edits.push({ op: "remove", path: ["triggers"] });
  const text = edits.length > 0 ? editSource(original.text, edits) : original.text;
  await gatekeeper.save(copy, text, null);
  for (const [file, content] of companions) folder.write(file, content);
  return [copy, ...companions.keys()];
}
