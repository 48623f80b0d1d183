import { featuresOf, nodePaths } from "@graph/spec/plan";
import type { TargetInput } from "../target.ts";
import { MEDIA_HELPERS, usesMedia } from "./entry-media.ts";
import { DEFAULT_RUNTIME, siblingPackage, sortedImports } from "./imports.ts";
import { graphsOf, header, importOf } from "./modules.ts";

const asking = (hasMedia: boolean): string => `
  let lines: AsyncIterator<string> | undefined;
  for (let [wait] = result.waiting; wait; [wait] = result.waiting) {
    note([wait.prompt, wait.choices.join(" / ")].join("\\n").trim());
    lines ??= createInterface({ input: process.stdin })[Symbol.asyncIterator]();
    const line = await lines.next();
    if (line.done) break;
    try {
      const answer = line.value === "" ? null : ${hasMedia ? "readFields(wait.choices.includes(line.value) ? undefined : (wait.form ?? undefined), line.value)" : "read(line.value)"};
      result = await runtime.resume(result.id, { answers: { [wait.id]: answer }, onEvent });
    } catch (error) {
      note((error as Error).message);
    }
  }
  if (lines) process.stdin.destroy();
`;

/** `main.ts`. It imports providers and MCP only for a graph that can use them, since they may not be installed. */
export function entryScript(input: TargetInput, hasWaits: boolean): string {
  const { plan, options } = input;
  const sources = graphsOf(plan).flatMap(({ tools }) =>
    Object.values(tools).map(({ source }) => source?.kind),
  );
  const callsModels =
    sources.includes("plugin") || [...nodePaths(plan).keys()].some((node) => featuresOf(node).models);
  const hasMcp = sources.includes("mcp");
  const hasMedia = usesMedia(plan);
  const forMedia = (text: string): string => (hasMedia ? text : "");
  const imports = sortedImports([
    importOf(hasMedia ? ["mkdirSync", "readFileSync", "writeFileSync"] : ["readFileSync"], "node:fs"),
    ...(hasMedia ? [importOf(["basename", "join"], "node:path")] : []),
    ...(hasWaits ? [importOf(["createInterface"], "node:readline")] : []),
    importOf(["parseArgs"], "node:util"),
    importOf(
      hasMedia
        ? ["createRuntime", "type Media", "type Plan", "type RunEvent", "type Runtime"]
        : ["createRuntime", "type RunEvent"],
      options.runtime ?? DEFAULT_RUNTIME,
    ),
    ...(callsModels ? [importOf(["allProviders"], siblingPackage(options, "providers"))] : []),
    ...(hasMcp ? [importOf(["mcp"], siblingPackage(options, "mcp"))] : []),
    importOf(["graph"], `./graph.${options.importExtension ?? "js"}`),
  ]);
  const extensions = [
    ...(callsModels ? ["providers: allProviders(),"] : []),
    ...(hasMcp ? ["toolSources: [mcp()],"] : []),
  ];
  return `${header(input)}/// <reference types="node" />

${imports}
const USAGE = "Runs the graph: npx tsx main.ts [TEXT | JSON] [--mock FILE] [--dry-run]${forMedia(" [--out DIR]")}";

/** JSON.parse rounds a long id without a word. */
function exact(key: string, value: unknown): unknown {
  const size = typeof value === "number" ? Math.abs(value) : 0;
  if (size <= Number.MAX_SAFE_INTEGER || size >= 1e21) return value;
  throw new Error(\`"\${key}" has more digits than a number can hold. Write it as text, in quotes.\`);
}

/** Text fills the one field that needs it. An object is the whole value. */
const read = (text: string) => (/^\\s*\\{/.test(text) ? JSON.parse(text, exact) : text);

let isMidLine = false;

function note(line: string): void {
  process.stderr.write(\`\${isMidLine ? "\\n" : ""}\${line}\\n\`);
  isMidLine = false;
}

function onEvent(event: RunEvent): void {
  if (event.event === "start" || event.event === "done") note(\`\${event.event} \${event.node}\`);
  if (event.event === "token" && event.kind === "text") {
    process.stderr.write(event.text);
    isMidLine = true;
  }
}
${forMedia(MEDIA_HELPERS)}
async function main(): Promise<number> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      mock: { type: "string" },
      "dry-run": { type: "boolean" },
${forMedia('      out: { type: "string" },\n')}      help: { type: "boolean", short: "h" },
    },
  });
  if (values.help) {
    console.log(USAGE);
    return 0;
  }
  const runtime = createRuntime({
${extensions.map((line) => `    ${line}\n`).join("")}    mock: values.mock && JSON.parse(readFileSync(values.mock, "utf8").trim(), exact),
    dryRun: values["dry-run"] ?? false,
    maxSleepSeconds: Infinity,
  });
  const input = positionals.length > 0 ? ${hasMedia ? "readFields(graph.plan.input, " : "read("}positionals.join(" ")) : undefined;
  ${hasWaits ? "let" : "const"} result = await runtime.run(graph, input, { onEvent });
${hasWaits ? asking(hasMedia) : ""}${forMedia('  await writeMedia(runtime, result.output, values.out ?? "out");\n')}  await runtime.close();

  const { ok, output, error, status } = result;
  if (ok) console.log(typeof output === "string" ? output : JSON.stringify(output, null, 2));
  else note(status === "paused" ? "The run is paused." : \`\${error.node ?? "error"}: \${error.message}\`);
  return ok ? 0 : status === "paused" ? 3 : 1;
}

main().then(
  (code) => {
    process.exitCode = code;
  },
  (error: Error) => {
    note(error.message);
    process.exitCode = 2;
  },
);
`;
}
