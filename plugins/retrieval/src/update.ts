import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { GraphError } from "@graph/runtime";
import type { Backend, IndexInfo } from "./backend.ts";
import { Embedder, isSameModel } from "./embedder.ts";
import type { Indexes } from "./indexes.ts";
import { Ingestion, type IngestOptions, type IngestReport, PARTIAL } from "./ingest.ts";
import type { View } from "./ownership.ts";
import { type Found, findSources } from "./sources.ts";
import { visibleIn } from "./visible.ts";

/** Brings the config's collection up to date with `sources`. */
export async function update(
  indexes: Indexes,
  sources: readonly string[],
  options: IngestOptions,
): Promise<{ report: IngestReport; place: string }> {
  const { ownership, settings, dir } = indexes;
  const found = await findSources(sources, dir, settings.allow_private);
  const claim = ownership?.claim(sources);
  const backend = await indexes.open(claim?.owner.collection ?? indexes.shared);
  // Read before a rebuild too, since it throws for data that is no index of ours, which must not be replaced.
  const stored = await indexes.infoOf(backend);
  if (claim && !options.rebuild && (!stored || claim.owner.ingestedAt === null)) {
    ownership?.withhold(claim.owner);
    for (const donor of claim.donors) await takeOver(indexes, donor, backend);
    ownership?.publish(claim.owner);
  }

  const isCurrent = !stored || ((await backend.upgrade?.()) ?? true);
  const ingestion = options.rebuild
    ? await rebuild(indexes, backend, { stored, isCurrent }, found, options)
    : await ingest(indexes, backend, found, options);
  if (claim) ownership?.finish(claim.owner, ingestion.hasPruned ? sources : undefined);
  return { report: ingestion.report, place: backend.place };
}

async function ingest(
  indexes: Indexes,
  backend: Backend,
  found: Found,
  options: IngestOptions,
  given?: Embedder,
): Promise<Ingestion> {
  const { settings, dir, embeddings } = indexes;
  const stored = await indexes.infoOf(backend);
  const embedder = given ?? new Embedder(embeddings, stored, backend.place);
  const digests = stored ? await backend.digests() : new Map();
  const ingestion = new Ingestion({ backend, embedder, settings, dir, digests }, found, options);
  await ingestion.run();
  return ingestion;
}

/** The old passages stay until there are new ones, so that an outage of the model costs none. */
async function rebuild(
  indexes: Indexes,
  backend: Backend,
  { stored, isCurrent }: { stored: IndexInfo | undefined; isCurrent: boolean },
  found: Found,
  options: IngestOptions,
): Promise<Ingestion> {
  const embedder = new Embedder(indexes.embeddings, undefined, backend.place);
  const info = await embedder.info(options.signal);
  if (stored && isCurrent && isSameModel(info, stored))
    return ingest(indexes, backend, found, options, embedder);

  // Vectors of two models or layouts cannot share an index, so the new ones wait in a file.
  const { sqliteBackend } = await import("./backends/sqlite.ts");
  const folder = await mkdtemp(join(tmpdir(), "graph-index-"));
  const staging = sqliteBackend(join(folder, "new.db"));
  try {
    const ingestion = await ingest(indexes, staging, found, options, embedder);
    if (!(await staging.info())) return ingestion;
    // A new layout is not worth a source that the index has, and that cannot be read or embedded just now.
    if (stored && isSameModel(info, stored)) await keepFailed(ingestion.report, backend, staging);
    await backend.create(info, !stored);
    for (const [source, digest] of await staging.digests())
      await backend.replace(source, digest, await staging.passages(source));
    return ingestion;
  } finally {
    await staging.close();
    await rm(folder, { recursive: true, force: true });
  }
}

async function keepFailed({ failed }: IngestReport, from: Backend, to: Backend): Promise<void> {
  const names = failed.map(({ source }) => source);
  const made = await to.digests();
  for (const [source, digest] of await from.digests()) {
    const hasFailed = names.some((name) => source === name || name === "." || source.startsWith(`${name}/`));
    if (hasFailed && (made.get(source) ?? PARTIAL) === PARTIAL)
      await to.replace(source, digest, await from.passages(source));
  }
}

/** Copies what another collection has of the config's sources. That one is left as it is, for its other readers. */
async function takeOver(indexes: Indexes, view: View, backend: Backend): Promise<void> {
  const donor = await indexes.open(view.collection);
  const info = await indexes.infoOf(donor).catch((error) => {
    if (!GraphError.is(error) || !["invalid-index", "newer-index"].includes(error.code)) throw error;
  });
  if (!info || info.embedding?.model !== indexes.embeddings?.model) return;
  let stored = await backend.info();
  const held = stored ? await backend.digests() : new Map();
  const visible = visibleIn(view, indexes.dir);
  for (const [source, digest] of await donor.digests()) {
    if (held.has(source) || !view.scope?.has(source)) continue;
    const all = await donor.passages(source);
    const passages = await visible(all);
    if (passages.length === 0) continue;
    if (!stored) await backend.create(info, true);
    stored ??= await backend.info();
    if (!stored || !isSameModel(info, stored)) return;
    await backend.replace(source, passages.length < all.length ? PARTIAL : digest, passages);
  }
}
