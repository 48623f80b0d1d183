import { basename } from "node:path";
import { type ErrorInfo, type Graph, type Listener, load, type RunResult } from "@graph/runtime";
import { formatDiagnostic } from "@graph/spec";
import { errorInfo } from "@graph/spec/errors";
import { featuresOf } from "@graph/spec/plan";
import { AUTHOR_GRAPH, FORMAT_REFERENCE } from "../assets.ts";
import { bestOf, checkDraft, type Draft } from "../authoring/draft.ts";
import { checkForce, checkTarget, writeTarget } from "../authoring/target.ts";
import { usageError } from "../errors.ts";
import { EXIT, type ExitCode } from "../exit-code.ts";
import type { JsonFlag } from "../flags.ts";
import { readImageFile } from "../inputs/image-file.ts";
import { readTextFile } from "../inputs/text-file.ts";
import { commandLine } from "../print/command-line.ts";
import { diagnosticJson } from "../print/diagnostics.ts";
import { plural, spent } from "../print/format.ts";
import { note, noteError, print, printJson, warn } from "../print/streams.ts";
import { announce } from "../running/announce.ts";
import { withRuntime } from "../running/runtime.ts";
import { supervise } from "../running/supervise.ts";

interface Flags extends JsonFlag {
  image?: string[];
  output?: string;
  force?: boolean;
  model: string;
  effort?: string;
  attempts: number;
  mock?: string;
  quiet?: boolean;
}

/** The bundled graph's loop ends here. */
const MOST_ATTEMPTS = 20;

export default async function author(words: string[], flags: Flags): Promise<ExitCode> {
  const { output, force = false, attempts } = flags;
  checkForce(flags);
  const description = words.join(" ").trim();
  if (description === "" && !flags.image)
    throw usageError("Describe the workflow, or give a picture of it with --image.");
  if (attempts > MOST_ATTEMPTS) throw usageError(`--attempts can be at most ${MOST_ATTEMPTS}.`);
  if (output !== undefined) await checkTarget(output, force);
  const images = await Promise.all((flags.image ?? []).map(readImageFile));

  const result = await askModel(description, images, flags);
  const drafts: Draft[] = result.state.drafts;
  const isCancelled = result.status === "cancelled";
  const best = isCancelled ? undefined : bestOf(drafts);
  let error: ErrorInfo | undefined;
  if (isCancelled) error = { code: "interrupted", message: "Cancelled. Nothing was written." };
  else if (!best) error = result.error ?? noValidGraph(drafts.length);
  else if (result.error)
    warn(result.error.code, `${result.error.message} An earlier draft is valid, and is kept.`);
  if (best && output !== undefined)
    error = await writeTarget(output, best.yaml, force).then(
      () => undefined,
      (thrown) => errorInfo(thrown, "unwritable-file"),
    );

  const file = error ? undefined : output;
  const { diagnostics = [] } = best ?? drafts.at(-1) ?? {};
  const { usage } = result;
  if (flags.json) {
    printJson({
      ok: !error,
      file,
      yaml: best?.yaml,
      attempts: drafts.length,
      diagnostics: diagnostics.map(diagnosticJson),
      usage,
      error,
    });
  } else {
    for (const diagnostic of diagnostics) note(`${formatDiagnostic(diagnostic)}\n\n`);
    // A graph that was paid for is not lost with its file.
    if (best && file === undefined) print(best.yaml);
    if (error) noteError(error);
    else if (!flags.quiet) note(`${plural(drafts.length, "attempt")}, ${spent(usage)}.`, "dim");
    if (file !== undefined)
      note(`Wrote ${file}. Read it before you run it. To see its shape:\n  ${commandLine("viz", file)}`);
  }
  return isCancelled ? EXIT.interrupted : error ? EXIT.failed : EXIT.done;
}

function noValidGraph(attempts: number): ErrorInfo {
  const advice = "Say more exactly what you want, raise --attempts, or try another --model.";
  return {
    code: "no-valid-graph",
    message: `No valid graph came of ${plural(attempts, "attempt")}, so nothing was written. ${advice}`,
  };
}

async function askModel(description: string, images: string[], flags: Flags): Promise<RunResult> {
  const { attempts, mock, output = "draft.graph.yaml" } = flags;
  const model = flags.model.replace(/^claude-/, "anthropic/$&");
  const graph = withEffort(await load(AUTHOR_GRAPH), flags.effort);
  const reference = await readTextFile(FORMAT_REFERENCE);
  const input = { description, images, attempts, model, file: basename(output), reference };
  const onEvent = progress(flags);
  announce({ ...flags, store: "memory" });
  return withRuntime(
    { store: "memory", mock },
    (runtime) => supervise((signal) => runtime.run(graph, input, { model, signal, onEvent })),
    { check: checkDraft },
  );
}

/** `effort` takes no template, so it cannot come in as input. */
function withEffort(graph: Graph, effort: string | undefined): Graph {
  if (effort === undefined) return graph;
  const nodes = graph.plan.nodes.map((node) => (featuresOf(node).chat ? { ...node, effort } : node));
  return { ...graph, plan: { ...graph.plan, nodes } };
}

function progress({ attempts, quiet, json }: Flags): Listener {
  return (event) => {
    if (event.event === "warning") warn(event.code, event.message);
    if (quiet || json) return;
    if (event.event === "start" && event.node === "author")
      note(`Attempt ${event.visit} of ${attempts}…`, "dim");
    if (event.event === "result" && event.node === "check") {
      const { diagnostics, valid } = event.value as unknown as Draft;
      const codes = [...new Set(diagnostics.map(({ code }) => code))];
      note(`  ${valid ? "valid" : "invalid"}${codes.length > 0 ? `: ${codes.join(", ")}` : ""}`, "dim");
    }
  };
}
