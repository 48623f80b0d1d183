import type { Host, Runtime, RuntimeOptions, Store, Wait } from "@graph/runtime";
import type { ActiveComponents } from "./folder/components.ts";
import type { Gatekeeper } from "./folder/gatekeeper.ts";
import type { GraphFiles } from "./folder/graph-files.ts";
import type { History } from "./runs/history.ts";
import type { Offer } from "./tenants/offer.ts";

/** What the routes of one server share. */
export interface Parts {
  graphFiles: GraphFiles;
  gatekeeper: Gatekeeper;
  /** Only a server with Loop Designer has them. */
  components: ActiveComponents | undefined;
  runtime: Runtime;
  extensions: RuntimeOptions & { store: Store };
  host: Host;
  history: History;
  offer: Offer;
  mayAnswer: ((wait: Wait, run: { namespace: string; graph: string }) => boolean) | undefined;
  /** For every run that names none. */
  model: string | undefined;
  maxBodyBytes: number;
  maxUploadBytes: number;
  uploadBytesPerDay: number;
  maxRuns: number;
}
