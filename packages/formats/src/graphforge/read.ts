import type { Diagnostic, Plan, Read } from "@graph/spec";
import { graphForge } from "./format.ts";
import type { Agent, Config } from "./model.ts";

interface Options {
  /** Names the text in diagnostics, and places the files that it refers to. */
  file: string;
  read?: Read;
}

/** Checks a GraphForge file. `agent` and `plan` are absent if there is an error, or the text is in another format. */
export async function readGraphForge(
  text: string,
  options: Options,
): Promise<{ agent?: Agent; plan?: Plan; diagnostics: Diagnostic[] }> {
  const { check } = await import("@graph/spec");
  let agent: Agent | undefined;
  const lower: typeof graphForge.lower = (checked) => {
    ({ agent } = checked);
    return graphForge.lower(checked);
  };
  const { plan, diagnostics } = await check(text, { ...options, formats: [{ ...graphForge, lower }] });
  return agent ? { agent, plan, diagnostics } : { diagnostics };
}

/** Checks a project's `configs/config.yaml`. `retrieval` is the tool entry that searches its vector store. */
export async function readGraphForgeConfig(
  text: string,
  file: string,
): Promise<{ config: Config; retrieval: Plan["tools"][string]; diagnostics: Diagnostic[] }> {
  const [{ checkForIngest, retrieverOf }, { retrievalTool }] = await Promise.all([
    import("./check/config.ts"),
    import("./lower/tools.ts"),
  ]);
  const diagnostics: Diagnostic[] = [];
  const config = checkForIngest(text, file, diagnostics);
  return {
    config,
    retrieval: retrievalTool(retrieverOf({}, config, config.embedding), config, "."),
    diagnostics,
  };
}
