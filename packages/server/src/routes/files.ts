import { toolsByName } from "@graph/runtime/internal";
import { bounds } from "@graph/spec";
import { GraphError } from "@graph/spec/errors";
import { mapValues } from "@graph/spec/json";
import { pricedMediaModels, pricedModels } from "@graph/spec/plan";
import { duplicate } from "../folder/duplicate.ts";
import { reasonsOf, refuseModule } from "../folder/gatekeeper.ts";
import type { Inspection } from "../folder/inspect.ts";
import { JsonResponse, type Route, route } from "../http/route.ts";
import { about, closed, listOf, open, orNull, text } from "../http/schema.ts";
import type { Parts } from "../parts.ts";
import { componentsOf } from "./designer.ts";
import { CATALOG, CHECKED, FILE, FILES } from "./shapes.ts";
import type { GraphFile } from "./types.ts";

export const SOURCE = {
  path: about(text, "A graph file in the folder."),
  text: about(text, "A graph of any format, in place of what is at `path`. It is not saved."),
};
/** Where a text without a path is taken to be. */
export const UNSAVED = "unsaved.graph.yaml";
const PLUGINS = ["files", "shell", "web-search", "retrieval"].map((name) => `@graph/plugin-${name}`);

export function pathIn({ path }: { path?: string }): string {
  if (path === undefined)
    throw new GraphError("invalid-request", 'Give the "path" of a graph, or its "text".');
  return path;
}

/** A file on disk may name `.env` as its prompt, and that is no reason to show it. */
function referencesOf({ references }: Inspection): GraphFile["references"] {
  return Object.fromEntries([...references].filter(([path]) => !/(^|\/)\.env\b/.test(path)));
}

export function fileRoutes(parts: Parts): Route[] {
  const { graphFiles, gatekeeper, components, extensions } = parts;
  const describe = async (path: string): Promise<GraphFile> => {
    const found = await graphFiles.get(path);
    return {
      ...(await graphFiles.row(found)),
      text: found.text,
      diagnostics: found.diagnostics,
      references: referencesOf(found),
    };
  };
  return [
    route({
      method: "get",
      path: "/api/files",
      summary: "List the graph files, of any format",
      tenants: "refused",
      gives: { json: FILES },
      handle: async () => ({ files: await graphFiles.rows() }),
    }),
    route({
      method: "get",
      path: "/api/files/{path}",
      summary: "Read a graph file's exact text, and the files that it refers to",
      tenants: "refused",
      gives: { json: FILE },
      handle: ({ param }) => describe(param),
    }),
    route({
      method: "put",
      path: "/api/files/{path}",
      summary: "Save a valid graph, unless the file has changed",
      tenants: "refused",
      body: closed(
        { text, revision: about(orNull(text), "The revision that was read. Null makes a new file.") },
        "text",
        "revision",
      ),
      gives: { json: FILE, also: 201 },
      async handle({ param, body }) {
        await gatekeeper.save(param, body.text, body.revision);
        return new JsonResponse(await describe(param), { status: body.revision === null ? 201 : 200 });
      },
    }),
    route({
      method: "delete",
      path: "/api/files/{path}",
      summary: "Delete a graph file",
      tenants: "refused",
      query: { revision: text },
      gives: { json: FILES },
      async handle({ param, query }) {
        refuseModule(param);
        const { id } = await graphFiles.row(await graphFiles.get(param));
        await gatekeeper.save(param, undefined, query.revision);
        components?.forget(param, id);
        return { files: await graphFiles.rows() };
      },
    }),
    route({
      method: "post",
      path: "/api/duplicate",
      summary: "Copy a graph, with its mock script and its tests",
      tenants: "refused",
      body: closed(
        { path: SOURCE.path, name: about(text, "The copy's file name, without folder or ending.") },
        "path",
        "name",
      ),
      gives: { json: open({ paths: about(listOf(text), "The copies, the graph first.") }, "paths") },
      handle: async ({ body }) => ({ paths: await duplicate(graphFiles, gatekeeper, body.path, body.name) }),
    }),
    route({
      method: "post",
      path: "/api/validate",
      summary: "Check a file or a text",
      tenants: "refused",
      body: closed(SOURCE),
      gives: { json: CHECKED },
      async handle({ body }) {
        const found =
          body.text === undefined
            ? { ...(await graphFiles.get(pathIn(body))), refusals: [], readers: [] }
            : await gatekeeper.reviewSave(body.path ?? UNSAVED, body.text);
        const { format = "v1", diagnostics, refusals, readers } = found;
        const plan = found.graph?.plan ?? null;
        const references = referencesOf(found);
        return {
          valid: plan !== null,
          format,
          diagnostics,
          bounds: plan && bounds(plan),
          plan,
          references,
          refused: reasonsOf(refusals),
          refusedAt: refusals.map(({ at = [] }) => at.map(String)),
          readers,
          mockFile: graphFiles.mockFile(found.path),
        };
      },
    }),
    route({
      method: "get",
      path: "/api/catalog",
      summary: "What graphs can use on this server, and its limits",
      tenants: "refused",
      gives: { json: CATALOG },
      async handle() {
        const providers = (extensions.providers ?? []).map(({ name }) => name);
        const isServed = (model: string): boolean =>
          providers.some((provider) => model.startsWith(`${provider}/`));
        return {
          folder: graphFiles.folder.root,
          allowCode: gatekeeper.allowsCode,
          formats: ["v1", ...graphFiles.formats.map(({ name }) => name)],
          providers,
          models: pricedModels().filter(isServed),
          mediaModels: mapValues(pricedMediaModels(), (names) => names.filter(isServed)),
          tools: Array.from(toolsByName(extensions.tools), ([name, tool]) => ({
            name,
            description:
              "description" in tool && typeof tool.description === "string" ? tool.description : "",
          })),
          plugins: PLUGINS,
          components: components && (await componentsOf(components)),
          limits: {
            maxBodyBytes: parts.maxBodyBytes,
            maxUploadBytes: parts.maxUploadBytes,
            maxRuns: parts.maxRuns,
          },
        };
      },
    }),
  ];
}
