import { resolve } from "node:path";
import { type LoadOptions, load } from "@graph/runtime";
import { GraphIndex, graphFileOf, programOf, type TestedGraph } from "@graph/runtime/internal/evaluations";
import { type Diagnostic, InvalidGraphError } from "@graph/spec";
import { GraphError } from "@graph/spec/errors";
import { type Place, version1 } from "@graph/spec/internal";
import type { JsonSchema } from "@graph/spec/json";

export interface Subject extends TestedGraph {
  /** What is known of its output before a run. */
  output: JsonSchema;
}

export type LoadSubject = (named: string | undefined, place: Place) => Promise<Subject | undefined>;

/** Loads each graph that the evaluation in `file` names once, and reports one that cannot be loaded. */
export function subjectLoader(file: string, options: LoadOptions, diagnostics: Diagnostic[]): LoadSubject {
  const loaded = new Map<string, Subject | undefined>();
  return async (named, place) => {
    const path = await graphFileOf(file, named, options.searchPaths ?? []);
    if (path === undefined) {
      place.error("missing-file", 'There is no graph of this file\'s name beside it. Name one with "graph".');
      return undefined;
    }
    if (!loaded.has(resolve(path))) {
      const subject = await loadSubject(path, options).catch((error) => {
        if (error instanceof InvalidGraphError) diagnostics.push(...error.diagnostics);
        else if (GraphError.is(error)) place.error(error.code, error.message);
        else throw error;
        return undefined;
      });
      loaded.set(resolve(path), subject);
    }
    return loaded.get(resolve(path));
  };
}

async function loadSubject(file: string, { formats = [], searchPaths }: LoadOptions): Promise<Subject> {
  let inferred: JsonSchema | undefined;
  // A plan has only the types that its file declares.
  const keepingTypes: typeof version1 = {
    ...version1,
    lower(checked) {
      inferred = checked.types().graphs.get(checked.graph)?.output;
      return version1.lower(checked);
    },
  };
  const graph = await load(file, { formats: [...formats, keepingTypes], searchPaths });
  const names = new GraphIndex(await programOf(graph.plan, graph.dir), formats, true);
  return { file, graph, names, output: inferred ?? graph.plan.output ?? {} };
}
