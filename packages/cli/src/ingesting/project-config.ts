import { basename, dirname, resolve } from "node:path";
import { readGraphForgeConfig } from "@graph/formats/spec/internal";
import { GraphError, type JsonObject } from "@graph/runtime";
import { formatDiagnostic } from "@graph/spec";
import { readTextFile } from "../inputs/text-file.ts";
import { note } from "../print/streams.ts";
import type { IngestTarget } from "./target.ts";

/** The vector store of a GraphForge project, as its agents search it. */
export async function targetOfConfig(file: string, hasSources: boolean): Promise<IngestTarget> {
  const { config, retrieval, diagnostics } = await readGraphForgeConfig(await readTextFile(file), file);
  for (const diagnostic of diagnostics) note(formatDiagnostic(diagnostic));
  if (diagnostics.some(({ severity }) => severity === "error"))
    throw new GraphError("invalid-input", `"${file}" has errors, so nothing was ingested.`);
  if (!hasSources && config.urls.length === 0)
    throw new GraphError(
      "invalid-input",
      `There is nothing to ingest. List URLs, files or folders under "ingestion.urls" in "${file}".`,
    );
  const folder = dirname(resolve(file));
  return {
    config: retrieval.source?.config.config as JsonObject,
    dir: basename(folder) === "configs" ? dirname(folder) : folder,
    models: {},
  };
}
