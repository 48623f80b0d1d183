import { GraphError } from "@graph/spec/errors";
import { type Route, route } from "../http/route.ts";
import type { Parts } from "../parts.ts";
import { SOURCE } from "./files.ts";
import { FORECAST } from "./forecast-shapes.ts";

export function forecastRoutes({ graphFiles, extensions, model }: Parts): Route[] {
  return [
    route({
      method: "get",
      path: "/api/forecast",
      summary: "What a graph's latest real runs and evaluations took",
      tenants: "refused",
      query: { path: SOURCE.path },
      gives: { json: FORECAST },
      async handle({ query }) {
        if (query.path === undefined) throw new GraphError("invalid-request", 'Give the "path" of a graph.');
        const { graph } = await graphFiles.get(query.path);
        if (!graph) return { leftOut: { failed: 0, cancelled: 0, otherModel: 0, earlierVersion: 0 } };
        const { forecast } = await import("@graph/evals/internal/forecast");
        return forecast(graph, { store: extensions.store, dir: graphFiles.folder.root, model });
      },
    }),
  ];
}
