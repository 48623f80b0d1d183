import { createHash } from "node:crypto";
import type { Schemas } from "@qdrant/js-client-rest";
import type { Passage } from "../backend.ts";

// A passage is laid out as LangChain lays out a document, so that each can read the other's collections.

/** Qdrant's name for a vector without one, which is the one that LangChain looks for. */
export const UNNAMED = "";
/** The vector's name in the first layout, whose text was under `text`. */
export const FIRST_NAME = "passage";

type Point = Pick<Schemas["Record"], "id" | "payload" | "vector">;

/** Qdrant takes only integers and UUIDs as ids. */
export function idOf(...key: (string | number)[]): string {
  const hex = createHash("sha256").update(JSON.stringify(key)).digest("hex");
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-8$3-8$4-$5");
}

/** A collection's vectors, by name. */
export function vectorsOf({ config }: Schemas["CollectionInfo"]): Map<string, Schemas["VectorParams"]> {
  const { vectors = {} } = config.params;
  const named = typeof vectors.size === "number" ? { [UNNAMED]: vectors } : vectors;
  return new Map(Object.entries(named as Record<string, Schemas["VectorParams"]>));
}

export function vectorOf({ vector }: Point, name: string): number[] | null {
  const found = Array.isArray(vector) ? vector : vector?.[name];
  return Array.isArray(found) && found.length > 0 ? (found as number[]) : null;
}

export function pointOf(passage: Passage, vector: number[], name: string): Schemas["PointStruct"] {
  const { text, ...metadata } = passage;
  return {
    id: idOf("passage", passage.source, passage.position),
    vector: name === UNNAMED ? vector : { [name]: vector },
    // Programs that were compiled for the first layout may still read such a collection.
    payload: {
      kind: "passage",
      ...metadata,
      page_content: text,
      metadata,
      ...(name !== UNNAMED && { text }),
    },
  };
}

/** A document of LangChain's has no position, so it gets `rank`, which keeps those of one source apart. */
export function passageOf({ id, payload }: Point, rank: number): Passage {
  const { kind, source, position, heading, page_content, text = page_content, metadata } = payload ?? {};
  if (kind === "passage") return { source, position, heading, text } as Passage;
  const about = (metadata ?? {}) as Record<string, unknown>;
  const firstText = (...values: unknown[]): string => values.find((value) => typeof value === "string") ?? "";
  return {
    source: firstText(about.source, String(id)),
    position: -1 - rank,
    heading: firstText(about.heading, about.title),
    text: firstText(page_content),
  };
}
