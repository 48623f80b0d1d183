import type { Format, JsonObject, Plan } from "@graph/spec";
import { isGraphForge } from "./detect.ts";
import type { Agent } from "./model.ts";
import { FORMAT_NAME } from "./wording.ts";

/** The plan is made during the check, which can wait for the code that does it. */
export const graphForge: Format<{ agent: Agent; plan: Plan; settings: JsonObject }> = {
  apiVersion: 1,
  name: FORMAT_NAME,
  needs: 'a "graph" mapping, a mapping of "nodes" and a list of "edges"',
  detect: ({ value }) => isGraphForge(value),

  async check(document, { read }) {
    const [{ checkFile }, { lower, settingsOf }] = await Promise.all([
      import("./check/agent.ts"),
      import("./lower/plan.ts"),
    ]);
    const { agent, diagnostics } = await checkFile(document, read);
    return { diagnostics, checked: agent && { agent, plan: lower(agent), settings: settingsOf(agent) } };
  },
  lower: ({ plan }) => plan,
  settings: ({ settings }) => settings,
  convert: async (document, { checked, file, read }) =>
    (await import("./convert/graph.ts")).convert(checked.agent, document, file, read),
};
