import type { Media } from "@graph/runtime";
import { checkName, nameOfMedia } from "@graph/runtime/internal";
import { GraphError } from "@graph/spec/errors";
import { statedLength } from "../http/body.ts";
import type { Caller } from "../http/caller.ts";
import { type Route, route } from "../http/route.ts";
import { about, type ObjectOf, text } from "../http/schema.ts";
import { downloadOf } from "../media/download.ts";
import { RecentFiles } from "../media/recent-files.ts";
import { fileIn, UploadQueue } from "../media/upload.ts";
import type { Parts } from "../parts.ts";
import { UploadAllowance } from "../tenants/uploads.ts";
import { MEDIA } from "./shapes.ts";

const PLACE = {
  namespace: about(text, "Default: `default`."),
  run: about(text, "In place of `namespace`: the one that this run is in."),
};

/** Uploads and downloads. Within a namespace, whoever has been shown an id may read its bytes, and nothing lists ids. */
export function mediaRoutes(parts: Parts): Route[] {
  const { runtime, history, extensions, maxUploadBytes, uploadBytesPerDay } = parts;
  const recent = new RecentFiles(runtime, extensions.store);
  const queue = new UploadQueue();
  const allowance = new UploadAllowance(extensions.store, uploadBytesPerDay);
  async function namespaceOf({ namespace, run }: ObjectOf<typeof PLACE>, caller: Caller): Promise<string> {
    checkName("namespace", namespace);
    if (run === undefined) return namespace ?? "default";
    const found = (await history.summary(await caller.runId(run))).namespace;
    if (found === (namespace ?? found)) return found;
    throw new GraphError(
      "invalid-request",
      `Run "${run}" is in another namespace. Give only one of the two.`,
    );
  }
  return [
    route({
      method: "post",
      path: "/api/media",
      summary:
        "Upload a file, and get the value for a `media` field. If no run takes it, it goes after a day",
      tenants: "own-namespace",
      query: { name: about(text, "The file's name."), ...PLACE },
      takesFile: true,
      gives: { json: MEDIA },
      async handle({ query, request, bytes, caller }) {
        const namespace = await namespaceOf(query, caller);
        const put = async (most: number): Promise<Media> => {
          const body = await bytes(most);
          return queue.store(body.length, async () => {
            // A body may take any time to arrive.
            caller.tenant?.revoked?.throwIfAborted();
            return runtime.media.put(await fileIn(request, body), { name: query.name, namespace });
          });
        };
        const stated = statedLength(request);
        // One that says it is too large is refused for that, whatever is left of the allowance.
        if (!caller.tenant || (stated ?? 0) > maxUploadBytes) return put(maxUploadBytes);
        return allowance.spend(namespace, { least: stated ?? 0, most: stated ?? maxUploadBytes }, put);
      },
    }),
    route({
      method: "get",
      path: "/api/media/{id}",
      summary: "Download the bytes of a `media` value",
      tenants: "own-namespace",
      query: { name: about(text, "The name to save it under, which the media value has."), ...PLACE },
      headers: { Range: "One range of bytes, for a player that seeks." },
      gives: {
        file: "The bytes. A type that a browser could run comes as application/octet-stream.",
        also: 206,
      },
      async handle({ param: id, query, request, caller }) {
        const file = await recent.get(id, await namespaceOf(query, caller));
        return downloadOf(request, id, file, nameOfMedia(query.name, file.type));
      },
    }),
  ];
}
