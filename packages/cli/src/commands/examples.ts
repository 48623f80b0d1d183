import { existsSync } from "node:fs";
import { cp, readdir } from "node:fs/promises";
import { join } from "node:path";
import { didYouMean, GraphError } from "@graph/spec/errors";
import { parse } from "yaml";
import { EXAMPLES_FOLDER } from "../assets.ts";
import { usageError } from "../errors.ts";
import { EXIT, type ExitCode } from "../exit-code.ts";
import type { JsonFlag } from "../flags.ts";
import { type FoundGraph, graphsOnPath } from "../inputs/search-path.ts";
import { fileError, readTextFile } from "../inputs/text-file.ts";
import { commandLine } from "../print/command-line.ts";
import { print, printJson } from "../print/streams.ts";

interface Flags extends JsonFlag {
  copy?: boolean;
}

interface Example {
  name: string;
  description: string;
  file: string;
  mock: string;
  /** Runs it on its mock script. */
  command: string;
}

export default async function examples(name: string | undefined, { copy, json }: Flags): Promise<ExitCode> {
  const entries = await readdir(EXAMPLES_FOLDER, { withFileTypes: true });
  const names = entries
    .filter((entry) => existsSync(join(EXAMPLES_FOLDER, entry.name, `${entry.name}.graph.yaml`)))
    .map((entry) => entry.name)
    .sort();
  if (name === undefined) {
    if (copy) throw usageError(`Say which example to copy: ${names.join(", ")}.`);
    const all = await Promise.all(names.map((each) => describe(each, EXAMPLES_FOLDER)));
    const own = await graphsOnPath();
    if (json) printJson([...all, ...own]);
    else print(listing(all) + ownListing(own));
    return EXIT.done;
  }

  if (!names.includes(name))
    throw new GraphError("unknown-example", `There is no example "${name}".${didYouMean(name, names)}`);
  if (copy) await copyHere(name);
  const example = await describe(name, copy ? "." : EXAMPLES_FOLDER);
  const source = await readTextFile(example.file);
  if (json) printJson({ ...example, source });
  else print(copy ? `Copied it to ${name}/. Try it:\n  ${example.command}` : source);
  return EXIT.done;
}

async function describe(name: string, parent: string): Promise<Example> {
  const file = join(parent, name, `${name}.graph.yaml`);
  const mock = join(parent, name, `${name}.mock.json`);
  const { description, "x-try": args = [] } = parse(await readTextFile(file));
  return { name, description, file, mock, command: commandLine("run", name, ...args, "--mock", mock) };
}

function listing(all: Example[]): string {
  const entries = all.map(({ name, description, command }) => `${name}: ${description}\n  ${command}\n`);
  return `${entries.join("\n")}
These use scripted answers. Leave out --mock for a real model, and choose one with --model.
To read one: ${commandLine("examples", "NAME")}
To edit one: ${commandLine("examples", "NAME", "--copy")}`;
}

function ownListing(graphs: FoundGraph[]): string {
  const lines = graphs.map(
    ({ name, description, file }) => `\n  ${name}${description && `: ${description}`} (${file})`,
  );
  return graphs.length > 0 ? `\n\nOn your search path:${lines.join("")}` : "";
}

async function copyHere(name: string): Promise<void> {
  if (existsSync(name))
    throw new GraphError("file-exists", `"${name}" exists already, so nothing was copied.`);
  // Only the bundled graph has a use for its version in graph_looper's format.
  const filter = (path: string): boolean => !path.endsWith(".looper.yaml");
  await cp(join(EXAMPLES_FOLDER, name), name, { recursive: true, filter }).catch((error) =>
    Promise.reject(fileError("write", name, error)),
  );
}
