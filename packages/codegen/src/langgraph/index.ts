import { GraphError } from "@graph/spec/errors";
import { featuresOf, type GraphPlan } from "@graph/spec/plan";
import type { OutputFile } from "../file.ts";
import { flowchart } from "../flowchart.ts";
import type { Target } from "../target.ts";
import { deploymentFiles } from "./deployment.ts";
import { graphSource } from "./graph.ts";
import { handwrittenFiles } from "./handwritten.ts";
import { hasTools, Layout, rootFolder } from "./layout.ts";
import { GENERATED } from "./module.ts";
import { filesByNode, partsOf } from "./outline.ts";
import { historySource, mainSource } from "./scripts.ts";
import { exportsSource, retrieverSource, settingsSource } from "./settings.ts";
import { SUPPORT, supportOf } from "./support/index.ts";

const generated = (path: string, content: string | false | undefined): OutputFile[] =>
  content ? [{ path, content, kind: "generated" }] : [];

/** A GraphForge file as a Python project on LangGraph. */
export const langgraph: Target = async (input) => {
  const { agent, plan, options } = input;
  if (!agent)
    throw new GraphError(
      "invalid-call",
      `"${options.file}" is not a GraphForge file, and only those compile to LangGraph. Leave out --target for TypeScript.`,
    );
  const root = new Layout(agent, rootFolder(agent));
  const layouts = root.all();
  const handwritten = await Promise.all(layouts.map((layout) => handwrittenFiles(layout, input)));
  const support = [...new Set(layouts.flatMap((layout) => supportOf(layout.agent)))];
  const files = [
    ...layouts.flatMap(generatedFiles),
    ...flowcharts(root, plan),
    ...handwritten.flatMap((each) => each.files),
    ...support.flatMap((name) => generated(root.support(name).path, `${GENERATED}\n${SUPPORT[name]}`)),
    ...deploymentFiles(root),
  ];
  const paths = new Set(files.map(({ path }) => path));
  for (const { init, prefix } of root.folder.all())
    if (prefix !== "" && !paths.has(init.path)) files.push({ path: init.path, content: "", kind: "stub" });
  return {
    files,
    outline: {
      name: agent.name,
      ...partsOf(root),
      ...(agent.memory?.type === "sqlite" && { checkpoints: agent.memory.dbPath }),
    },
    diagnostics: handwritten.flatMap((each) => each.diagnostics),
  };
};

function generatedFiles(layout: Layout): OutputFile[] {
  const { agent, generated: places } = layout;
  const exported = (section: "chains" | "tools"): OutputFile[] =>
    generated(layout.exports(section).path, exportsSource(layout, section));
  return [
    ...generated(places.graph.path, graphSource(layout)),
    ...generated(places.settings.path, settingsSource(layout)),
    ...generated(places.retriever.path, agent.retriever && retrieverSource(layout, agent.retriever)),
    ...(agent.chains.length > 0 ? exported("chains") : []),
    ...(hasTools(agent) ? exported("tools") : []),
    ...generated(places.main.path, mainSource(layout)),
    ...generated(places.history.path, historySource(layout)),
  ];
}

function flowcharts(layout: Layout, plan: GraphPlan, done = new Set<Layout>()): OutputFile[] {
  if (done.has(layout)) return [];
  done.add(layout);
  const { agent, folder, children } = layout;
  const files = filesByNode(layout);
  const rows = agent.nodes.map(({ name, kind, description }) => {
    const paths = (files.get(name) ?? []).map((path) => path.slice(folder.path.length));
    return { name, type: kind === "child" ? "sub-agent" : kind, description, files: paths };
  });
  const below = [...children].flatMap(([name, child]) => {
    const inner = childPlan(plan, name);
    return inner ? flowcharts(child, inner, done) : [];
  });
  return [...generated(`${folder.path}flowchart.md`, flowchart(plan, rows)), ...below];
}

/** The worker of a fan_out is inside a map. */
function childPlan({ nodes }: GraphPlan, name: string): GraphPlan | undefined {
  const node = nodes.find(({ id }) => id === name);
  return node && featuresOf(featuresOf(node).items?.each ?? node).child?.graph;
}
