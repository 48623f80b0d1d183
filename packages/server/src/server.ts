import type { LoopDesigner } from "@graph/formats/loop-designer";
import { createRuntime, memoryStore, type RuntimeOptions } from "@graph/runtime";
import { MOST_MEDIA_BYTES } from "@graph/runtime/internal";
import { checkOptions, GraphError } from "@graph/spec/errors";
import { graphModels } from "./chat/models.ts";
import { ActiveComponents } from "./folder/components.ts";
import { formatsOf, plainPlanOf } from "./folder/designer.ts";
import { Folder } from "./folder/folder.ts";
import { Gatekeeper } from "./folder/gatekeeper.ts";
import { GraphFiles } from "./folder/graph-files.ts";
import { MAX_BODY_BYTES, SITE_OPTIONS, type Site, type SiteOptions, siteOf } from "./http/site.ts";
import { openaiRoutes } from "./openai/routes.ts";
import type { Parts } from "./parts.ts";
import { budgetRoutes } from "./routes/budgets.ts";
import { designerRoutes } from "./routes/designer.ts";
import { erasureRoutes } from "./routes/erasure.ts";
import { evaluationRoutes } from "./routes/evaluations.ts";
import { fileRoutes } from "./routes/files.ts";
import { forecastRoutes } from "./routes/forecast.ts";
import { historyRoutes } from "./routes/history.ts";
import { hookRoutes } from "./routes/hooks.ts";
import { mediaRoutes } from "./routes/media.ts";
import { offerRoutes } from "./routes/offer.ts";
import { runRoutes } from "./routes/runs.ts";
import { signalRoutes } from "./routes/signals.ts";
import { threadRoutes } from "./routes/threads.ts";
import { folderUiRoutes } from "./routes/ui.ts";
import { usageRoutes } from "./routes/usage.ts";
import { warnIfFailed } from "./runs/failures.ts";
import { History } from "./runs/history.ts";
import { Offer } from "./tenants/offer.ts";
import { Triggers } from "./triggers/triggers.ts";

export interface ServerOptions extends SiteOptions {
  /** The folder of graphs, which also keeps the token. Default: the working folder. */
  dir?: string;
  /** Providers, tools, the store and so on. The server makes the runtime, and closes it. Default formats: all. Loop Designer's API comes with its format. */
  runtime?: RuntimeOptions;
  /** Lets a request add anything to a graph, which is to let it run anything on this machine. */
  allowCode?: boolean;
  /** The folder of a built page, to serve at the root. With one, an empty folder gets no samples unasked. */
  page?: string;
  /** In place of the usual Loop Designer format, such as one with components of your own. */
  designer?: LoopDesigner;
  /** The Loop Designer preset to begin with. */
  preset?: string;
  /** `provider/model`, for every run that names none. */
  model?: string;
  /** The most runs at work in this process. Paused ones do not count. Default 1,000. */
  maxRuns?: number;
  /** The largest file that `POST /api/media` takes. Default, and at most: 100 MiB. */
  maxUploadBytes?: number;
  /** What each tenant may upload in a day. Default 1 GiB. */
  uploadBytesPerDay?: number;
  /** How often to look for runs whose holder has died. Default 1. */
  sweepSeconds?: number;
  /** Prunes the runs that ended longer ago than this, such as `30d`. Default: it prunes none. */
  retain?: string;
  /** The ids of the graphs that tenants may start. Default: those that no other includes, except Loop Designer's and those with a webhook. */
  offer?: readonly string[];
  /** Which waits a tenant is shown and may answer. Default: all but those of nodes with `public: false`. */
  mayAnswer?: Parts["mayAnswer"];
  /** Whether to act on the graphs' schedules and webhooks. Default: yes, unless there is a `page`. */
  triggers?: boolean;
  /** Hears of each trigger that is found or removed. */
  onTrigger?(message: string): void;
}

const OPTIONS = [
  ...SITE_OPTIONS,
  "runtime",
  "allowCode",
  "page",
  "designer",
  "preset",
  "model",
  "maxRuns",
  "maxUploadBytes",
  "uploadBytesPerDay",
  "sweepSeconds",
  "retain",
  "offer",
  "mayAnswer",
  "triggers",
  "onTrigger",
];

/** Serves a folder of graphs, and takes up the store's interrupted runs. `close` stops its runs so that they can resume. */
export async function graphServer(options: ServerOptions = {}): Promise<Site> {
  checkOptions("graphServer()", options, OPTIONS);
  const {
    allowCode = false,
    maxRuns = 1000,
    maxBodyBytes = MAX_BODY_BYTES,
    maxUploadBytes = MOST_MEDIA_BYTES,
    uploadBytesPerDay = 2 ** 30,
    sweepSeconds = 1,
    model,
  } = options;
  if (!(maxBodyBytes > 0)) throw new GraphError("invalid-call", '"maxBodyBytes" must be a number above 0.');
  if (!(maxUploadBytes > 0 && maxUploadBytes <= MOST_MEDIA_BYTES))
    throw new GraphError(
      "invalid-call",
      `The largest upload must be from 1 to ${MOST_MEDIA_BYTES} bytes, which is the most that media may have.`,
    );
  if (!(uploadBytesPerDay >= 0))
    throw new GraphError("invalid-call", '"uploadBytesPerDay" must be a number, 0 or more.');
  if (options.offer !== undefined && !Array.isArray(options.offer))
    throw new GraphError("invalid-call", '"offer" must be a list of the ids of graphs.');
  const warn = options.onWarning ?? ((): void => {});
  const { formats, designer } = formatsOf(options.runtime?.formats, options);
  const { store = memoryStore() } = options.runtime ?? {};

  const graphFiles = new GraphFiles(new Folder(options.dir ?? "."), formats);
  const extensions = { ...options.runtime, formats, store };
  const gatekeeper = new Gatekeeper(graphFiles, allowCode, designer && (await plainPlanOf(designer)));
  const components = designer && new ActiveComponents(graphFiles, designer, options.preset, warn);
  const runtime = createRuntime(extensions);
  const host = runtime.host({
    maxRuns,
    sweepSeconds,
    retain: options.retain,
    onWarning: options.onWarning,
    onEvent: (event, run) => event.event === "run_end" && warnIfFailed(run.id, event, warn),
    keepAlive: false,
  });
  const parts: Parts = {
    graphFiles,
    gatekeeper,
    components,
    runtime,
    extensions,
    host,
    history: new History(runtime, store, graphFiles.folder),
    offer: new Offer(graphFiles, options.offer, designer?.name),
    mayAnswer: options.mayAnswer,
    model,
    maxBodyBytes,
    maxUploadBytes,
    uploadBytesPerDay,
    maxRuns,
  };
  const routes = [
    fileRoutes,
    forecastRoutes,
    evaluationRoutes,
    offerRoutes,
    runRoutes,
    signalRoutes,
    mediaRoutes,
    historyRoutes,
    threadRoutes,
    usageRoutes,
    erasureRoutes,
    budgetRoutes,
    designerRoutes,
  ].flatMap((group) => group(parts));
  const triggers =
    (options.triggers ?? options.page === undefined)
      ? new Triggers(parts, { everyMs: sweepSeconds * 1000, warn, tell: options.onTrigger })
      : undefined;
  try {
    const all = [
      ...routes,
      ...hookRoutes(parts, triggers, warn),
      ...folderUiRoutes(parts, warn),
      ...openaiRoutes((caller) => graphModels(parts, caller)),
    ];
    const site = siteOf("server", all, { ...options, dir: graphFiles.folder.root, store }, () => {
      triggers?.close();
      return runtime.close();
    });
    // A page offers the samples itself.
    await components?.open(options.page === undefined);
    await triggers?.start();
    return site;
  } catch (error) {
    await host.close();
    throw error;
  }
}
