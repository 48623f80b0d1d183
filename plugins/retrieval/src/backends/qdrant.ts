import { GraphError } from "@graph/runtime";
import { messageOf } from "@graph/spec/errors";
import { QdrantClient, type Schemas } from "@qdrant/js-client-rest";
import { type Backend, foreignIndex, type IndexInfo } from "../backend.ts";
import { dot, normalized } from "../vectors.ts";
import { FIRST_NAME, idOf, passageOf, pointOf, UNNAMED, vectorOf, vectorsOf } from "./qdrant-points.ts";

// Passages are points with a vector. The index's info and each source's digest are points without one.

const SAMPLES = 8;
const BATCH = 128;
const TIMEOUT_MS = 60_000;

const where = (fields: Record<string, string>): Schemas["Filter"] => ({
  must: Object.entries(fields).map(([key, value]) => ({ key, match: { value } })),
});

function* inBatches<T>(items: T[]): Generator<T[]> {
  for (let start = 0; start < items.length; start += BATCH) yield items.slice(start, start + BATCH);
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

  // Read for each use, since another process may have rebuilt the collection.
  async function layout(): Promise<{ name: string; params?: Schemas["VectorParams"]; isEmpty: boolean }> {
    const found = await client.getCollection(collection);
    const vectors = vectorsOf(found);
    const [only = UNNAMED] = vectors.size === 1 ? vectors.keys() : [];
    const name = vectors.has(FIRST_NAME) ? FIRST_NAME : only;
    return { name, params: vectors.get(name), isEmpty: !found.points_count };
  }

  // Only this back end has had a second layout, so only it stores the version after the index's.
  async function storedInfo(): Promise<IndexInfo | undefined> {
    const [point] = await client.retrieve(collection, { ids: [idOf("info")], with_payload: true });
    const { info, isUnnamed } = (point?.payload ?? {}) as { info?: IndexInfo; isUnnamed?: true };
    return info && isUnnamed ? { ...info, version: info.version - 1 } : info;
  }

  function putInfo(info: IndexInfo, name: string): Promise<unknown> {
    const stored =
      name === UNNAMED ? { info: { ...info, version: info.version + 1 }, isUnnamed: true } : { info };
    return put([{ id: idOf("info"), vector: {}, payload: { kind: "info", ...stored } }]);
  }

  return {
    apiVersion: 1,
    place,

    info: () =>
      asking(async () => {
        if (!(await exists())) return undefined;
        const info = await storedInfo();
        if (info) return info;
        // An empty collection with a vector like ours may be one whose first ingest was interrupted.
        const { name, params, isEmpty } = await layout();
        if (isEmpty && params?.distance === "Cosine" && [UNNAMED, FIRST_NAME].includes(name))
          return undefined;
        // Or that ingest is running, and has stored the info since.
        return (await storedInfo()) ?? Promise.reject(foreignIndex(place));
      }),

    sample: () =>
      asking(async () => {
        const { name } = await layout();
        const { points } = await client.scroll(collection, {
          limit: SAMPLES,
          with_payload: true,
          with_vector: true,
        });
        const samples = points.flatMap((point) => {
          const [text, vector] = [point.payload?.page_content, vectorOf(point, name)];
          return typeof text === "string" && text.trim() !== "" && vector ? { text, vector } : [];
        });
        // LangChain embeds a long text in pieces, which gives another vector.
        return samples.sort((a, b) => a.text.length - b.text.length)[0];
      }),

    create: (info, ifAbsent) =>
      asking(async () => {
        if (!ifAbsent && (await exists())) await client.deleteCollection(collection);
        const size = info.embedding?.probe.length ?? 0;
        const vectors = { size, distance: "Cosine" as const };
        await client.createCollection(collection, { vectors }).catch(async (error) => {
          if (!(await exists())) throw error;
        });
        const { name, params } = await layout();
        // It is empty, but may be another program's, so it is not replaced.
        if (params?.size !== size && !(await storedInfo()))
          throw new GraphError(
            "invalid-index",
            `${place} is for vectors of ${params?.size} numbers, and the model gives ${size}. Delete it, or give another "collection".`,
          );
        // In strict mode, a filter may name only indexed fields.
        for (const field_name of ["kind", "source"])
          await client.createPayloadIndex(collection, { wait: true, field_name, field_schema: "keyword" });
        if (!(await storedInfo())) await putInfo(info, name);
      }),

    upgrade: () =>
      asking(async () => {
        const { name } = await layout();
        if (name === UNNAMED) return true;
        // Only the payload is written, so a source that another ingest replaces meanwhile gets no old vector.
        const operations = (await scroll({ kind: "passage" }, false)).flatMap((point) => {
          const { text, ...metadata } = passageOf(point, 0);
          if (point.payload?.page_content === text) return [];
          return {
            set_payload: {
              filter: { must: [{ has_id: [point.id] }] },
              payload: { page_content: text, metadata },
            },
          };
        });
        for (const batch of inBatches(operations))
          await client.batchUpdate(collection, { wait: true, operations: batch });
        return false;
      }),

    digests: () =>
      asking(async () => {
        const points = await scroll({ kind: "source" }, false);
        return new Map(points.map(({ payload }) => [String(payload?.source), String(payload?.digest)]));
      }),

    passages: (source) =>
      asking(async () => {
        const [{ name }, points] = await Promise.all([layout(), scroll({ kind: "passage", source }, true)]);
        return points.map((point, rank) => ({ ...passageOf(point, rank), vector: vectorOf(point, name) }));
      }),

    replace: (source, digest, passages) =>
      asking(async () => {
        const { name } = await layout();
        await mark(source, "unfinished");
        const points = passages.map(({ vector, ...passage }) => pointOf(passage, vector ?? [], name));
        for (const batch of inBatches(points)) await put(batch);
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
        const { name, params } = await layout();
        const isCosine = params?.distance === "Cosine";
        const { points } = await client.query(collection, {
          query: [...vector],
          ...(name !== UNNAMED && { using: name }),
          limit,
          with_payload: true,
          with_vector: !isCosine,
        });
        const hits = points.map((point, rank) => ({
          ...passageOf(point, rank),
          score: isCosine ? point.score : dot(vector, normalized(vectorOf(point, name) ?? [...vector])),
        }));
        return hits.sort((a, b) => b.score - a.score);
      }),

    close: async () => {},
  };
}
