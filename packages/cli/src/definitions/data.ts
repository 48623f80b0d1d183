import type { Command } from "commander";
import * as flags from "../flags.ts";
import { type Define, option } from "./define.ts";

export function defineIngest(program: Command, define: Define): void {
  const ingest = [
    option("--graph <graph>", "use the settings and sources of this graph's retrieval tool"),
    option("--config <file>", "a GraphForge project's settings (with no sources: configs/config.yaml)"),
    option("--tool <alias>", "which one, if the graph has several"),
    option("--model <provider/model>", "the embedding model; without one, search is by words"),
    option("--index <folder|url>", "a folder for SQLite, or PostgreSQL or Qdrant (default: .graph/index)"),
    option(
      "--collection <name>",
      "an index that graphs share (default: the graph's own; with no graph, documents)",
    ),
    option("--prune", "also remove what the index holds from other sources"),
    option("--rebuild", "embed everything again, as a new model needs"),
    option("-q, --quiet", "show no progress"),
    flags.jsonOption(),
  ];
  define(
    program,
    "ingest [sources...]",
    "index files, folders and URLs for the retrieval plugin",
    ingest,
    () => import("../commands/ingest.ts"),
  );
}

export function defineMigrate(program: Command, define: Define): void {
  const migrate = [
    option("--out <folder>", "as for its compile"),
    option("--target <target>", "as for its compile").choices(["ts", "langgraph"]),
    option("--apply", "write the additions: new stubs and new fields"),
    option("--checkpoints <file>", "LangGraph's database (default: the db_path under --out)"),
    ...flags.storeOptions(),
  ];
  define(
    program,
    "migrate <graph>",
    "list the fields and nodes that have changed since the last compile, and what they affect",
    migrate,
    () => import("../commands/migrate.ts"),
  );
}
