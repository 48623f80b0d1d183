import type { JsonSchema, Tool, ToolCallContext } from "@graph/runtime";
import { Caller } from "./caller.ts";
import { type Files, type FilesConfig, filesByCaller } from "./files.ts";
import { notesOf, removeOldNotes } from "./notes.ts";

// How the plugin reads documents, for others that should read them in the same way. Nothing here confines a path.
export { type Excerpt, excerpt } from "./excerpt.ts";
export { type Files, type FilesConfig, openFiles } from "./files.ts";
export type { Listing } from "./list.ts";
export { contentsOf, fileError, MAX_FILE_BYTES, readBytes, readText, textOf } from "./text.ts";
export { walk } from "./walk.ts";

const path: JsonSchema = { type: "string", description: "From the root folder." };
const inputOf = (required: string[], properties: Record<string, JsonSchema>): JsonSchema => ({
  type: "object",
  properties,
  required,
  additionalProperties: false,
});

export default function files(
  config: FilesConfig,
  context?: { dir: string },
): { apiVersion: 1; tools: Tool[] } {
  const filesOf = filesByCaller(config, context?.dir);
  // A program may call a tool outside any run.
  const ownNotes = new Map<string, string>();
  const opened = (call?: Partial<ToolCallContext>): Files =>
    filesOf(new Caller(call?.partOf && call.cwd ? notesOf(call.partOf.run, call.cwd) : ownNotes, call));
  const tidy = (call?: Partial<ToolCallContext>): unknown =>
    config.write && call?.cwd && removeOldNotes(call.cwd);
  const tools: Tool[] = [
    {
      name: "read",
      description: "Reads a text file or a PDF. If the result has next_offset, pass it as offset to read on.",
      input: inputOf(["path"], { path, offset: { type: "integer", minimum: 0 } }),
      run: (args, call) =>
        opened(call)
          .read(args)
          .finally(() => tidy(call)),
    },
    {
      name: "list",
      description:
        "Lists a folder, by default the root. A recursive list leaves out hidden files and node_modules.",
      input: inputOf([], { path, recursive: { type: "boolean" } }),
      run: (args, { signal }) => opened().list(args, signal),
    },
    {
      name: "search",
      description:
        "Finds the lines that hold some text, ignoring case, in a file or in all files below a folder. It names in skipped what it did not search.",
      input: inputOf(["query"], {
        query: { type: "string", minLength: 1 },
        path,
        regex: { type: "boolean", description: "Whether the query is an RE2 regular expression." },
      }),
      run: (args, { signal }) => opened().search(args, signal),
    },
  ];
  if (config.write) {
    tools.push({
      name: "write",
      description:
        "Writes a text file, and creates its folders. The content replaces all that was there, unless you give append or replace. The file keeps its encoding and line endings.",
      input: inputOf(["path", "content"], {
        path,
        content: { type: "string" },
        append: { type: "boolean" },
        replace: { type: "string", description: "A passage that the file has once. Only it is replaced." },
      }),
      run: (args, call) =>
        opened(call)
          .write(args)
          .finally(() => tidy(call)),
    });
  }
  return { apiVersion: 1, tools };
}
