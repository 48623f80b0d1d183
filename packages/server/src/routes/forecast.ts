import { type Route, route } from "../http/route.ts";
import type { Parts } from "../parts.ts";
import { pathIn, SOURCE } from "./files.ts";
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
        const { graph } = await graphFiles.get(pathIn(query));
        if (!graph) return { leftOut: { failed: 0, cancelled: 0, otherModel: 0, earlierVersion: 0 } };
        return (await import("@graph/evals/internal/forecast")).forecast(graph, extensions.store, { model });
      },
    }),
  ];
}
