import { GraphError } from "@graph/spec/errors";
import { type Clock, systemClock } from "./clock.ts";

/** What the runtime needs from the machine. Its core imports nothing from Node, so that it runs anywhere. */
export interface Platform {
  clock: Clock;
  env(): Readonly<Record<string, string | undefined>>;
  /** Joins paths, from the working folder. */
  resolve(...paths: string[]): string;
  pathOf(url: URL): string;
  isFolder(path: string): Promise<boolean>;
  /** Undefined if there is no such file. */
  readText(path: string): Promise<string | undefined>;
  readBase64(path: string): Promise<string>;
  /** 22 characters of base64url that nobody can find a second text for. Without it, large values are stored whole. */
  digest?(text: string): string;
  /** Runs `work`, in which `carried()` gives `value`. Without Node, it does so only until `work` first awaits. */
  carry<T>(value: object, work: () => Promise<T>): Promise<T>;
  carried(): object | undefined;
  /** The file of a graph that is given by its path or its name. */
  findGraph(name: string, searchPaths: readonly string[]): Promise<string>;
  /** The folders that an environment variable lists, as PATH does. */
  foldersIn(variable: string): string[];
  /** A program that runs ready plans never loads it. */
  parser(): Promise<Pick<typeof import("@graph/spec"), "check" | "InvalidGraphError">>;
  /** A TypeScript file is run again for each `version`, but not the files that it imports. */
  importModule(path: string, version?: string): Promise<Record<string, unknown>>;
  /** Finds it as an import in a file of `dir` would. */
  importPackage(name: string, dir: string): Promise<Record<string, unknown>>;
  /** Settles only once the program and all that it started have ended. */
  runCommand(command: Command, signal: AbortSignal): Promise<CommandResult>;
  openScratch(): Promise<Scratch>;
}

/** A new, private folder for the files of one command. */
export interface Scratch {
  /** The empty folder in it that the command writes to. */
  outbox: string;
  /** Gives the file's path. */
  write(name: string, bytes: Uint8Array): Promise<string>;
  /** From `outbox`. Undefined unless the path leads to a file inside the scratch folder. */
  find(path: string): Promise<{ name: string; size: number; read(): Promise<Uint8Array> } | undefined>;
  /** The names in `outbox`, sorted. */
  list(): Promise<string[]>;
  remove(): Promise<void>;
}

export interface Command {
  argv: readonly string[];
  stdin?: string | Uint8Array;
  cwd?: string;
  /** For each of stdout and stderr. Default 16 MB. */
  maxOutputBytes?: number;
  env: Readonly<Record<string, string | undefined>>;
  /** Takes what the program prints as it arrives. The result then holds none of it, and no limit applies. */
  onOutput?(stream: "stdout" | "stderr", bytes: Uint8Array): void;
}

export type CommandResult = { stdout: string; stderr: string; code: number };

function needsNode(what: string, instead: string): Promise<never> {
  return Promise.reject(new GraphError("unsupported", `${what} needs Node. ${instead}`));
}

let carried: object | undefined;

/** For browsers and workers. */
export const barePlatform: Platform = {
  clock: systemClock,
  env: () => ({}),
  resolve: (...paths) => paths.filter((path) => path !== ".").join("/") || ".",
  pathOf: String,
  isFolder: async () => true,
  readText: (path) => needsNode(`Reading "${path}"`, "Give load() a `read` function."),
  readBase64: (path) => needsNode(`Attaching "${path}"`, "Attach a URL or a data: URL."),
  carry(value, work) {
    const outer = carried;
    carried = value;
    try {
      return work();
    } finally {
      carried = outer;
    }
  },
  carried: () => carried,
  findGraph: (name) =>
    needsNode(`Finding "${name}"`, "Pass the graph's text, or give load() a `read` function."),
  foldersIn: () => [],
  parser: () =>
    Promise.reject(
      new GraphError("unsupported", "This entry of the runtime has no parser. Give it a compiled graph."),
    ),
  importModule: (path) =>
    needsNode(`Loading "${path}"`, "Leave out `run`, and register the function with the runtime."),
  importPackage: (name) =>
    needsNode(`Loading "${name}"`, "Import it yourself, and register what it gives with the runtime."),
  openScratch: () => needsNode("Running a command", "Use a code node."),
  runCommand: ({ argv }) => needsNode(`Running "${argv[0]}"`, "Use a code node."),
};
