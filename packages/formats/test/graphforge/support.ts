import { join } from "node:path";
import { formats } from "@graph/formats";
import { createRuntime, load } from "@graph/runtime";
import { stringify } from "yaml";
import { folder, provider } from "../../../runtime/test/support.ts";

export const MESSAGES = { messages: "List[BaseMessage]" };

/** `"a b"` is a standard edge from a to b, and `"a b c"` two of them. */
const edgesOf = (edge) =>
  typeof edge === "string"
    ? edge
        .split(" ")
        .flatMap((end, at, names) => (at > 0 ? { type: "standard", start: names[at - 1], end } : []))
    : edge;

/** A file and its modules. A node given as text is the source of its function, and `code` is that of any other entry. */
export function agent({ name = "agent", fields = {}, graph = {}, nodes, edges, routers = {}, ...rest }) {
  const files = {};
  const withCode = (section, entries = {}) =>
    Object.fromEntries(
      Object.entries(entries).map(([key, entry]) => {
        const { code, ...keys } = typeof entry === "string" ? { code: entry } : entry;
        if (code) files[`${name}_code/graphs/${section}/${key}.mjs`] = `export const ${key} = ${code};`;
        return [key, keys];
      }),
    );
  files[`${name}.yaml`] = stringify({
    graph: { source_dir: `${name}_code`, state_fields: fields, ...graph },
    ...rest,
    nodes: withCode("nodes", nodes),
    chains: withCode("chains", rest.chains),
    tools: withCode("tools", rest.tools),
    edges: edges.flatMap(edgesOf),
  });
  files[`${name}_code/routers/router.mjs`] = Object.entries(routers)
    .map(([key, source]) => `export const ${key} = ${source};`)
    .join("\n");
  return files;
}

export const conditional = (start, name, mappings?) => ({
  type: "conditional",
  start,
  router: { module: "routers.router", function: name },
  mappings,
});

/** Every provider that GraphForge knows gives `replies`. */
export function project(files, { replies = ["a reply"], entry = "agent.yaml", ...options } = {}) {
  const root = folder(files)(".");
  const file = join(root, entry);
  const model = provider(replies);
  const asked = [];
  const providers = ["openai", "anthropic", "ollama", "groq"].map((name) => ({
    ...model,
    name,
    stream: (request, context) => asked.push(name) && model.stream(request, context),
  }));
  const runtime = createRuntime({ formats, providers, ...options });
  return {
    root,
    file,
    runtime,
    asked,
    requests: model.requests,
    run: (input = {}, more = {}) => runtime.run(file, input, more),
    diagnostics: () =>
      load(file, { formats }).then(
        ({ diagnostics }) => diagnostics,
        (error) => error.diagnostics,
      ),
  };
}

export const said = ({ state }) => state.messages.map(({ content }) => content);
export const says = (text) => `() => ({ messages: [["ai", "${text}"]] })`;
