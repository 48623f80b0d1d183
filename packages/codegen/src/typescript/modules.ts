import type { Json, Plan } from "@graph/spec";
import { featuresOf, type GraphPlan, nodePaths } from "@graph/spec/plan";
import { basename, dirname, join, relative } from "pathe";
import { GENERATED_MARK } from "../file.ts";
import { Names } from "../names.ts";
import type { TargetInput } from "../target.ts";
import { functionName, type Implementation } from "./implementations.ts";
import { DEFAULT_RUNTIME, siblingPackage, sortedImports, sortedNames, specifier } from "./imports.ts";
import type { Inventory } from "./inventory.ts";
import { block, commentText, docComment, entry, indented, key, literal, quote } from "./text.ts";
import { unionOf } from "./type-text.ts";

/** No one layout suits every project's formatter, and one that rewrote these files would make them drift. */
export const header = ({ options }: TargetInput): string =>
  `// ${GENERATED_MARK} from ${commentText(basename(options.file))}. Do not edit.\n` +
  "// biome-ignore-all format: generated\n\n";

export const importOf = (names: Iterable<string>, source: string, keyword = "import"): [string, string] => [
  source,
  `${keyword} { ${sortedNames(names).join(", ")} } from ${quote(source)};`,
];

/** The root graph and all inside it. */
export function graphsOf(graph: GraphPlan): GraphPlan[] {
  const children = [...nodePaths(graph).keys()].flatMap((node) => featuresOf(node).child?.graph ?? []);
  const withCalled = (each: GraphPlan): GraphPlan[] => [
    each,
    ...Object.values(each.toolGraphs ?? {}).flatMap(withCalled),
  ];
  return [graph, ...children].flatMap(withCalled);
}

export function typesModule(inventory: Inventory, input: TargetInput): string {
  const { options } = input;
  const sources = [
    [inventory.fromRuntime, options.runtime ?? DEFAULT_RUNTIME],
    [inventory.fromFormat, siblingPackage(options, "formats/graphforge")],
  ] as const;
  const imports = sortedImports(
    sources
      .filter(([names]) => names.size > 0)
      .map(([names, source]) => importOf(names, source, "import type")),
  );
  const members = ["state: State;", "results: Partial<Results>;", "answer: Answer;", "update: StateUpdate;"];
  const declarations = [
    ...inventory.declarations,
    `/** What a person may answer. */\nexport type Answer = ${unionOf(inventory.answers)};`,
    `/** What a run's result and a resume are typed from. */\nexport type Types = ${block("{", members, "};")}`,
  ];
  return `${header(input)}${imports && `${imports}\n`}${declarations.join("\n\n")}\n`;
}

/** Commands, attachments, plugins and the memory of a file that states no name are found from the graph's folder. */
function needsFolder(plan: Plan): boolean {
  const hasSource = ({ tools, models }: GraphPlan): boolean =>
    Object.values(tools).some(({ source }) => source && !["graph", "memory"].includes(source.kind)) ||
    Object.values(models).some(({ source }) => source);
  const nodes = [...nodePaths(plan).keys()];
  const hasOwnMemory =
    graphsOf(plan).some((graph) => graph.isNamedByFile) && nodes.some((node) => node.remember);
  return (
    hasOwnMemory ||
    graphsOf(plan).some(hasSource) ||
    nodes.some((node) => featuresOf(node).program || featuresOf(node).attach)
  );
}

export function graphModule(path: string, all: readonly Implementation[], input: TargetInput): string {
  const { plan, agent, options } = input;
  const locals = new Names(["graph", "plan", "graphForgeRuntime"]);
  const byFile = new Map<string, string[]>();
  const code = { modules: [] as string[], handlers: [] as string[], tools: [] as string[] };
  for (const { file, exported, needs } of all) {
    const [{ ref, kind, name, path: node = name }] = needs;
    const local = locals.take(functionName(exported === "default" ? name : exported));
    byFile.set(file, [
      ...(byFile.get(file) ?? []),
      local === exported ? local : `${key(exported)} as ${local}`,
    ]);
    if (ref) code.modules.push(`${entry(`${ref.module}#${ref.name}`, local)},`);
    else code[kind === "tool" ? "tools" : "handlers"].push(`${entry(node, local)},`);
  }

  const types = specifier(path, join(dirname(path), "types.ts"), options);
  const imports = [
    importOf(["Graph", "Plan"], options.runtime ?? DEFAULT_RUNTIME, "import type"),
    importOf(["Input", "Output", "Types"], types, "import type"),
    ...(agent ? [importOf(["graphForgeRuntime"], siblingPackage(options, "formats/graphforge"))] : []),
    ...Array.from(byFile, ([file, names]): [string, string] => {
      const [source, statement] = importOf(names, specifier(path, file, options));
      return [source, /\.[cm]?tsx?$/.test(file) ? statement : UNTYPED + statement];
    }),
  ];
  const parts = Object.entries(code).flatMap(([name, lines]) =>
    lines.length > 0 ? block(`${name}: {`, lines, "},") : [],
  );
  if (agent) parts.push("format: graphForgeRuntime,");
  const dir = relative(join(options.out ?? ".", dirname(path)), dirname(options.file)) || ".";
  const members = [
    "plan,",
    ...(needsFolder(plan) ? ["url: import.meta.url,", `dir: ${quote(dir)},`] : []),
    ...(parts.length > 0 ? [block("code: {", parts, "},")] : []),
  ];
  return [
    header(input) + sortedImports(imports),
    `export type * from ${quote(types)};\n`,
    `const plan: Plan = ${literal({ ...plan, ...(plan.store && { store: plan.store }) } as unknown as Json)};\n`,
    `${docComment(plan.description)}export const graph: Graph<Input, Output, Types> = ${block("{", members, "};")}\n`,
    "export default graph;\n",
  ].join("\n");
}

const UNTYPED =
  "// biome-ignore lint/suspicious/noTsIgnore: with allowJs there is no error to expect\n" +
  "// @ts-ignore: JavaScript may have no types\n";

/** Types an import of the graph's own file, which the Vite plugin serves. */
export function importDeclaration(input: TargetInput): string | undefined {
  const name = basename(input.options.file);
  if (!/^[^*]+\.graph\.ya?ml$/.test(name)) return undefined;
  const lines = ['export const graph: typeof import("./graph.js").graph;', "export default graph;"];
  return `${header(input)}declare module ${quote(`*/${name}`)} {\n${indented(lines.join("\n"))}\n}\n`;
}
