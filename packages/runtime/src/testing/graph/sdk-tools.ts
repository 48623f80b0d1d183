import { getOwn } from "@graph/spec/json";
import type { CodeRef } from "@graph/spec/plan";
import type { Tool, Tools } from "../../extensions/tool.ts";
import type { Platform } from "../../platform/platform.ts";
import { programOf } from "../../program.ts";
import { isAiSdkTool, toolsByName } from "../../tools/given.ts";
import type { TestCase } from "./case.ts";

/** By alias, the AI SDK's tools that are not live. Their stand-ins must take and ask what they would. */
export async function sdkToolsOf(
  { given, subject }: Pick<TestCase, "given" | "subject">,
  platform: Platform,
  registered: Tools | undefined,
): Promise<Map<string, Tool>> {
  const { nodes, tools } = subject.names;
  const { plan, dir = ".", code } = subject.graph;
  const program = await programOf(plan, dir, code);
  const exportOf = async (reference: CodeRef): Promise<unknown> => {
    const loaded = program.modules.loaded(reference);
    if (loaded) return loaded;
    // A module may do real work as it loads, so a test leaves it alone unless it has a say in approvals.
    const text = await platform.readText(platform.resolve(dir, reference.module));
    return text?.includes("needsApproval") && program.modules.get(reference, platform, dir);
  };
  const byName = toolsByName(registered);
  const found = new Map<string, Tool>();
  for (const [alias, { isSource }] of tools) {
    if (isSource || given.live.tools.has(alias)) continue;
    const run = nodes.map(({ graph }) => getOwn(graph.tools, alias)?.run).find(Boolean);
    const tool = run ? await exportOf(run) : (byName.get(alias) ?? program.imported.tool(alias));
    if (isAiSdkTool(tool))
      found.set(alias, await (await import("../../tools/ai-sdk/tool.ts")).adapt(alias, tool));
  }
  return found;
}
