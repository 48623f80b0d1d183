import { createHash } from "node:crypto";

/** Base64 that does not repeat, so that no compression hides a second copy of it. */
export const noise = (length: number, seed: number = 0): string =>
  createHash("shake256", { outputLength: length }).update(String(seed)).digest("base64").slice(0, length);
