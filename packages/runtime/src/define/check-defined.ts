import type { Diagnostic, Read } from "@graph/spec";
import { type Json, toJson } from "@graph/spec/json";
import type { Plan } from "@graph/spec/plan";
import { type GraphCode, INLINE } from "../code.ts";
import type { StandardSchema } from "../extensions/tool.ts";
import type { Platform } from "../platform/platform.ts";
import { asFile, type Outside } from "./as-file.ts";
import type { DefinedGraph } from "./defined.ts";
import { type KeyPath, pathsByLine, placeOf, textOf } from "./key-lines.ts";

type Location = Pick<Diagnostic, "file" | "line" | "column" | "sourceLine" | "length" | "key">;

/** A definition, standing in for a file. */
interface StandIn {
  graph: DefinedGraph;
  path: KeyPath;
  dir: string;
  value?: Json;
  paths?: KeyPath[];
}

const baseName = (file: string): string => file.replace(/^.*[/\\]/, "");
const folderOf = (file: string): string => file.replace(/[^/\\]*$/, "") || ".";

/** Gives the definition, and those of its children, to the checker as files. `file` is the module that exports it. */
export async function checkDefined(
  platform: Platform,
  root: DefinedGraph,
  read: Read = platform.readText,
  file?: string,
): Promise<{ plan: Plan; dir: string; diagnostics: Diagnostic[]; code: GraphCode; file?: string }> {
  const { check, InvalidGraphError } = await platform.parser();
  const moduleOf = ({ url }: DefinedGraph): string | undefined =>
    url?.startsWith("file:") ? platform.pathOf(new URL(url)) : undefined;
  const module = file ?? moduleOf(root);
  const dir = platform.resolve(folderOf(module ?? "."));
  const { name } = root.definition;
  const label = module ?? `defineGraph(${typeof name === "string" ? JSON.stringify(name) : ""})`;

  const functions: Record<string, unknown> = {};
  const schemas: Record<string, StandardSchema> = {};
  const problems: Diagnostic[] = [];
  const standIns = new Map<string, StandIn>();

  function write(standIn: StandIn): string {
    const outside: Outside = {
      code: (key, code) => Object.assign(functions, { [key]: code }),
      schema: (key, schema) => Object.assign(schemas, { [key]: schema }),
      child(graph, path) {
        const own = moduleOf(graph);
        const child = { graph, path, dir: own === undefined ? standIn.dir : folderOf(own) };
        const key = `(${encodeURIComponent(placeOf(path))})`;
        standIns.set(key, child);
        return own === undefined ? key : platform.resolve(child.dir, key);
      },
      problem(message, path) {
        const place = { file: label, key: placeOf(path), line: 1, column: 1, sourceLine: "", length: 0 };
        problems.push({ code: "type-mismatch", severity: "error", message, ...place });
      },
    };
    const { graph, path } = standIn;
    standIn.value = toJson(asFile(graph, path, outside), path.length > 0 ? placeOf(path) : "The graph");
    return textOf(standIn.value);
  }

  function relocated<Place extends Location>(place: Place): Place {
    const standIn = standIns.get(baseName(place.file));
    if (standIn?.value === undefined) return place;
    standIn.paths ??= pathsByLine(standIn.value, standIn.path);
    const key = placeOf(standIn.paths[place.line - 1] ?? standIn.path);
    return { ...place, file: label, key, line: 1, column: 1, sourceLine: "", length: 0 };
  }

  // The checker names a graph after its file.
  const rootName = `${baseName(module ?? "graph").replace(/(\.graph)?\.[cm]?[jt]sx?$/, "")}.graph.json`;
  const standIn = { graph: root, path: [], dir };
  standIns.set(rootName, standIn);
  const text = write(standIn);
  if (problems.length > 0) throw new InvalidGraphError(problems);
  const checked = await check(text, {
    file: platform.resolve(dir, rootName),
    read(path) {
      const child = standIns.get(baseName(path));
      return child ? write(child) : baseName(path) === INLINE ? "" : read(path);
    },
  });
  if (problems.length > 0) throw new InvalidGraphError(problems);
  const diagnostics = checked.diagnostics.map((each) => ({
    ...relocated(each),
    ...(each.related && { related: each.related.map(relocated) }),
  }));
  const { plan } = checked;
  if (!plan) throw new InvalidGraphError(diagnostics);
  return {
    plan,
    dir,
    diagnostics,
    code: { inline: { functions, schemas } },
    ...(file !== undefined && { file: platform.resolve(file) }),
  };
}
