import type { Agent } from "@graph/formats/spec/graphforge";
import { CHECKPOINTS } from "./checkpoints.ts";
import { CLI } from "./cli.ts";
import { MCP_CLIENT } from "./mcp.ts";
import { MODELS } from "./models.ts";
import { RETRIEVAL } from "./retrieval.ts";
import { SUPERVISION } from "./supervision.ts";
import { THREADS } from "./threads.ts";
import { WIRING } from "./wiring.ts";

/** Python that is the same in every project, so a project depends on no package of ours. */
export const SUPPORT = {
  checkpoints: CHECKPOINTS,
  cli: CLI,
  mcp_client: MCP_CLIENT,
  models: MODELS,
  retrieval: RETRIEVAL,
  supervision: SUPERVISION,
  threads: THREADS,
  wiring: WIRING,
};
export type SupportModule = keyof typeof SUPPORT;

export function supportOf({ nodes, chains, tools, memory, retriever }: Agent): SupportModule[] {
  const supervision = nodes.some(({ kind }) => kind === "supervisor");
  const isNeeded: Record<SupportModule, boolean> = {
    checkpoints: memory?.type === "sqlite",
    cli: true,
    mcp_client: tools.some(({ serverUrl }) => serverUrl !== undefined),
    models: supervision || chains.length > 0,
    retrieval: retriever !== undefined,
    supervision,
    threads: true,
    wiring: true,
  };
  return (Object.keys(isNeeded) as SupportModule[]).filter((name) => isNeeded[name]);
}
