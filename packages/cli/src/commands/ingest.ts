import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Progress } from "@graph/plugin-retrieval";
import type { JsonObject } from "@graph/runtime";
import { usageError } from "../errors.ts";
import { EXIT, type ExitCode } from "../exit-code.ts";
import type { JsonFlag } from "../flags.ts";
import { type Filled, fill } from "../ingesting/fill.ts";
import { type IngestTarget, targetIn } from "../ingesting/target.ts";
import { shortPath } from "../print/command-line.ts";
import { number, plural } from "../print/format.ts";
import { note, print, printJson, setFooter, styled, warn } from "../print/streams.ts";
import { supervise } from "../running/supervise.ts";

interface Flags extends JsonFlag {
  graph?: string;
  tool?: string;
  config?: string;
  model?: string;
  index?: string;
  collection?: string;
  prune?: boolean;
  rebuild?: boolean;
  quiet?: boolean;
}

const PROJECT_CONFIGS = ["configs/config.yaml", "configs/config.yml"];
const CHANGES = ["added", "updated", "unchanged", "removed", "skipped", "failed"] as const;
/** Where there is no live line, how many passages of one long document go by between two notes. */
const NOTE_EVERY = 320;

/** Paths on the command line start from the working folder, wherever the graph is. */
const fromHere = (place: string): string => (place.includes("://") ? place : resolve(place));

export default async function ingest(given: string[], flags: Flags): Promise<ExitCode> {
  const startsWithGraph = flags.graph === undefined && /\.graph\.(ya?ml|json|ts)$/.test(given[0] ?? "");
  const [graph, sources] = startsWithGraph ? [given[0], given.slice(1)] : [flags.graph, given];
  if (graph === undefined && flags.tool !== undefined) throw usageError("--tool needs --graph.");
  const target = await chooseTarget(graph, sources.length > 0, flags);
  const config = {
    ...(flags.index === undefined ? target.config : withIndex(target.config, fromHere(flags.index))),
    ...(flags.model !== undefined && { embedding: flags.model }),
    ...(flags.collection !== undefined && { collection: flags.collection }),
  };

  const report = await supervise((signal) =>
    fill(
      { ...target, config },
      {
        sources: sources.length > 0 ? sources.map(fromHere) : undefined,
        prune: flags.prune,
        rebuild: flags.rebuild,
        onProgress: flags.quiet ? undefined : progressView(),
        signal,
      },
    ),
  ).finally(() => setFooter([]));

  for (const { reason } of report.failed) warn("source-failed", reason);
  const ok = report.failed.length === 0;
  if (flags.json) printJson({ ok, ...report });
  else print(summary(report, "embedding" in config));
  return ok ? EXIT.done : EXIT.failed;
}

/** A file's key is for the file's server, and the environment's is for one that the user types. */
function withIndex(config: JsonObject, index: string): JsonObject {
  const { api_key: named, ...rest } = config;
  const usual = /^postgres/i.test(index) ? "PGPASSWORD" : "QDRANT_API_KEY";
  const key = (index === config.index && named) || (process.env[usual] && `\${${usual}}`);
  return { ...rest, index, ...(key && { api_key: key }) };
}

async function chooseTarget(
  graph: string | undefined,
  hasSources: boolean,
  flags: Flags,
): Promise<IngestTarget> {
  if (graph !== undefined && flags.config !== undefined)
    throw usageError("Give a graph or --config, not both.");
  if (graph !== undefined) return targetIn(graph, flags.tool);
  const file = flags.config ?? (hasSources ? undefined : PROJECT_CONFIGS.find(existsSync));
  if (file === undefined) return { config: {}, dir: resolve(), models: {} };
  return (await import("../ingesting/project-config.ts")).targetOfConfig(file, hasSources);
}

function progressView(): (progress: Progress) => void {
  let noted = 0;
  return ({ source, change, reason, done, total, embedded }) => {
    const count = `[${done}/${total}]`;
    const status = `${count} ${plural(embedded, "passage")} embedded`;
    if (process.stderr.isTTY) setFooter([styled(status.slice(0, process.stderr.columns - 1), "dim")]);
    else if (change === "embedding" && embedded - noted >= NOTE_EVERY) {
      note(status);
      noted = embedded;
    }
    if (change === "embedding" || change === "unchanged") return;
    note(`${count} ${change} ${change === "skipped" ? reason : source}`);
    noted = embedded;
  };
}

function summary(report: Filled, hasModel: boolean): string {
  const counts = CHANGES.filter((change) => report[change].length > 0).map(
    (change) => `${number(report[change].length)} ${change}`,
  );
  if (counts.length === 0) return "Found no documents. Hidden files, links and node_modules are left out.";
  const work = hasModel
    ? `Embedded ${plural(report.embedded, "passage")} (${plural(report.inputTokens, "token")}).`
    : "With no embedding model, search is by words alone.";
  const isEmpty = report.added.length + report.updated.length + report.unchanged.length === 0;
  return `Sources: ${counts.join(", ")}.${isEmpty ? "" : ` ${work}\nIndex: ${shortPath(report.index)}`}`;
}
