import { createHash } from "node:crypto";
import { GraphError } from "@graph/runtime";
import { messageOf } from "@graph/spec/errors";
import { QdrantClient, type Schemas } from "@qdrant/js-client-rest";
import { type Backend, foreignIndex, type IndexInfo, type Passage } from "../backend.ts";

// Passages are points with a vector. The index's info and each source's digest are points without one.

const VECTOR = "passage";
const BATCH = 128;
const TIMEOUT_MS = 60_000;

/** Qdrant takes only integers and UUIDs as ids. */
function idOf(...key: (string | number)[]): string {
  const hex = createHash("sha256").update(JSON.stringify(key)).digest("hex");
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-8$3-8$4-$5");
}

const where = (fields: Record<string, string>): Schemas["Filter"] => ({
  must: Object.entries(fields).map(([key, value]) => ({ key, match: { value } })),
});

function passageOf(payload: unknown): Passage {
  const { source, position, heading, text } = payload as Passage;
  return { source, position, heading, text };
}

export function qdrantBackend(url: URL, collection: string, apiKey: string | undefined): Backend {
  const client = new QdrantClient({
    url: url.origin,
    // Otherwise the client adds 6333 to a URL that has no port.
    port: Number(url.port) || (url.protocol === "https:" ? 443 : 80),
    prefix: url.pathname.replace(/\/$/, "") || undefined,
    apiKey,
    timeout: TIMEOUT_MS,
    checkCompatibility: false,
  });
  // A redirect would take the api-key header to any address, and only a single request can be told to refuse one.
  const requests = client.api() as unknown as Record<string, (args: unknown, init: RequestInit) => unknown>;
  for (const [name, send] of Object.entries(requests))
    requests[name] = (args, init) => send(args, { ...init, redirect: "error" });
  const place = `the Qdrant collection "${collection}" at ${url.host}`;

  async function asking<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      if (GraphError.is(error)) throw error;
      const { status, data, cause } = error as {
        status?: number;
        data?: { status?: { error?: string } };
        cause?: Error;
      };
      const reason = data?.status?.error ?? (cause?.message || messageOf(error));
      const advice = status === 401 || status === 403 ? ' Check "api_key".' : "";
      throw new GraphError("index-failed", `Cannot use ${place}: ${reason}.${advice}`);
    }
  }

  // Without `wait`, a read could miss the write before it.
  const put = (points: Schemas["PointStruct"][]): Promise<unknown> =>
    client.upsert(collection, { wait: true, points });
  const mark = (source: string, digest: string): Promise<unknown> =>
    put([{ id: idOf("source", source), vector: {}, payload: { kind: "source", source, digest } }]);

  async function scroll(fields: Record<string, string>, withVector: boolean): Promise<Schemas["Record"][]> {
    const found: Schemas["Record"][] = [];
    let offset: Schemas["ScrollResult"]["next_page_offset"];
    do {
      const request = {
        filter: where(fields),
        limit: BATCH,
        offset,
        with_payload: true,
        with_vector: withVector,
      };
      const page = await client.scroll(collection, request);
      found.push(...page.points);
      offset = page.next_page_offset;
    } while (offset !== null && offset !== undefined);
    return found;
  }

  const exists = async (): Promise<boolean> => (await client.collectionExists(collection)).exists;

  async function storedInfo(): Promise<IndexInfo | undefined> {
    const [point] = await client.retrieve(collection, { ids: [idOf("info")], with_payload: true });
    return point?.payload?.info as IndexInfo | undefined;
  }

  return {
    apiVersion: 1,
    place,

    info: () =>
      asking(async () => {
        if (!(await exists())) return undefined;
        const info = await storedInfo();
        if (info) return info;
        // An empty collection with our vector's name is one whose first ingest was interrupted.
        const { config, points_count } = await client.getCollection(collection);
        if (!points_count && VECTOR in (config.params.vectors ?? {})) return undefined;
        // Or that ingest is running, and has stored the info since.
        return (await storedInfo()) ?? Promise.reject(foreignIndex(place));
      }),

    create: (info, ifAbsent) =>
      asking(async () => {
        if (!ifAbsent && (await exists())) await client.deleteCollection(collection);
        const size = info.embedding?.probe.length ?? 0;
        const vectors = { [VECTOR]: { size, distance: "Cosine" as const } };
        await client.createCollection(collection, { vectors }).catch(async (error) => {
          if (!(await exists())) throw error;
        });
        const made = (await client.getCollection(collection)).config.params.vectors as typeof vectors;
        // An ingest with another model began it, and was interrupted.
        if (made[VECTOR]?.size !== size && !(await storedInfo())) {
          await client.deleteCollection(collection);
          await client.createCollection(collection, { vectors });
        }
        // In strict mode, a filter may name only indexed fields.
        for (const field_name of ["kind", "source"])
          await client.createPayloadIndex(collection, { wait: true, field_name, field_schema: "keyword" });
        if (!(await storedInfo()))
          await put([{ id: idOf("info"), vector: {}, payload: { kind: "info", info } }]);
      }),

    digests: () =>
      asking(async () => {
        const points = await scroll({ kind: "source" }, false);
        return new Map(points.map(({ payload }) => [String(payload?.source), String(payload?.digest)]));
      }),

    passages: (source) =>
      asking(async () => {
        const points = await scroll({ kind: "passage", source }, true);
        return points.map(({ payload, vector }) => ({
          ...passageOf(payload),
          vector: (vector as Record<string, number[]>)[VECTOR] ?? null,
        }));
      }),

    replace: (source, digest, passages) =>
      asking(async () => {
        await mark(source, "unfinished");
        const points = passages.map(({ vector, ...passage }) => ({
          id: idOf("passage", source, passage.position),
          vector: { [VECTOR]: vector ?? [] },
          payload: { kind: "passage", ...passage },
        }));
        for (let start = 0; start < points.length; start += BATCH)
          await put(points.slice(start, start + BATCH));
        // The old passages go last, so that a search meanwhile still finds the source.
        const must_not = points.length > 0 ? [{ has_id: points.map(({ id }) => id) }] : [];
        await client.delete(collection, {
          wait: true,
          filter: { ...where({ kind: "passage", source }), must_not },
        });
        await mark(source, digest);
      }),

    remove: (source) =>
      asking(async () => void (await client.delete(collection, { wait: true, filter: where({ source }) }))),

    nearest: (vector, limit) =>
      asking(async () => {
        const { points } = await client.query(collection, {
          query: [...vector],
          using: VECTOR,
          limit,
          with_payload: true,
        });
        return points.map(({ payload, score }) => ({ ...passageOf(payload), score }));
      }),

    close: async () => {},
  };
}
