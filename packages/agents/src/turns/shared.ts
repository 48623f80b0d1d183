import type { RuntimeOptions, Store } from "@graph/runtime";
import type { Catalog } from "../folders/catalog.ts";
import type { Servers } from "../models/servers.ts";
import type { Executables } from "../tools/executables.ts";

/** What all agents of one leader have in common. */
export interface Shared {
  dir: string;
  /** Set if the colony spans machines. */
  host: string | undefined;
  catalog: Catalog;
  servers: Servers;
  executables: Executables;
  runtime: RuntimeOptions & { store: Store };
  secrets(): Record<string, string>;
  spawn(name: string, config: object): Promise<void>;
}
