import { formatDiagnostic, InvalidGraphError } from "@graph/spec";
import { checkOptions, GraphError } from "@graph/spec/errors";
import { join, resolve } from "pathe";
import { GENERATED_MARK } from "./file.ts";
import type { CompileOptions } from "./target.ts";
import { readText } from "./writer/disk.ts";
import { compileFile } from "./writer/project.ts";
import { write } from "./writer/write.ts";

/** As for `graph compile`, with `out` from Vite's root. */
export type GraphPluginOptions = Pick<CompileOptions, "out" | "runtime" | "importExtension" | "entry">;

/** The part of Vite's interface that the plugin uses, so that nobody needs Vite to install the compiler. */
interface Plugin {
  name: string;
  enforce: "pre";
  configResolved(config: { root: string }): void;
  load(this: PluginContext, id: string): Promise<{ code: string; moduleType: "js" } | null>;
}

interface PluginContext {
  addWatchFile(path: string): void;
  warn(message: string): void;
  error(error: { message: string; id: string; loc?: { file: string; line: number; column: number } }): never;
}

/** Makes an import of a `.graph.yaml` give the compiled graph. It writes the files that `graph compile` would. */
export function graph(options: GraphPluginOptions = {}): Plugin {
  checkOptions("graph()", options, ["out", "runtime", "importExtension", "entry"]);
  let root = ".";
  return {
    name: "graph",
    enforce: "pre",
    configResolved(config) {
      ({ root } = config);
    },
    async load(id) {
      // With a query such as ?raw, the file is wanted as it is. The dev server's own marks are not such a query.
      const [, file] = /^([^\0?]*\.graph\.ya?ml)(\?(import|t=\d+|&)*)?$/.exec(id) ?? [];
      if (file === undefined) return null;
      const out = resolve(root, options.out ?? "generated");
      const read = async (path: string): Promise<string | undefined> => {
        const text = await readText(path);
        if (text !== undefined && !text.includes(GENERATED_MARK)) this.addWatchFile(resolve(path));
        return text;
      };
      try {
        const compiled = await compileFile(file, { ...options, out, read });
        const { changes, unused } = await write([compiled]);
        // A renamed node builds without an error, and then runs a stub in place of its code.
        for (const { action, kind, path } of changes)
          if (kind === "stub" && action === "create")
            this.warn(`${join(out, path)} is a new stub, which fails its run until you fill it in.`);
        for (const path of unused)
          this.warn(`${join(out, path)} is no longer used. Move its code, or delete it.`);
        for (const warning of compiled.diagnostics) this.warn(formatDiagnostic(warning));
        const module = compiled.files.find(
          ({ path, kind }) => kind === "generated" && path.endsWith("/graph.ts"),
        );
        const code = `export { default, graph } from ${JSON.stringify(join(out, module?.path ?? ""))};`;
        return { code, moduleType: "js" };
      } catch (error) {
        if (!GraphError.is(error)) throw error;
        const found = error instanceof InvalidGraphError ? error.diagnostics : [];
        const first = found.find(({ severity }) => severity === "error");
        // Bundlers count columns from 0.
        const loc = first && { file: first.file, line: first.line, column: first.column - 1 };
        // Without a stack of its own, the bundler would print the plugin's.
        return this.error(
          Object.assign(new Error(error.message), { id: first?.file ?? file, loc, stack: "" }),
        );
      }
    },
  };
}
