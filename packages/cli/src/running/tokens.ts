import { type TenantTokens, tenantTokens } from "@graph/server";
import { advised, hasCode, usageError } from "../errors.ts";
import type { StoreFlags } from "../flags.ts";
import { isKept, openStore } from "./store.ts";
import { shownStore } from "./store-address.ts";

export async function withTokens<T>(
  flags: StoreFlags,
  work: (tokens: TenantTokens) => Promise<T>,
): Promise<T> {
  if (!isKept(flags))
    throw usageError("No server could read a store in memory. Give --store the one that it uses.");
  const store = await openStore(flags);
  try {
    return await work(tenantTokens(store));
  } catch (error) {
    if (!hasCode(error, "unknown-token")) throw error;
    throw advised(
      error,
      `The store is ${shownStore(flags.store)}. "graph tokens list" has the ids of its tokens.`,
    );
  } finally {
    await store.close();
  }
}
