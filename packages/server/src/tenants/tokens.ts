import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { TENANT_PREFIX } from "@graph/http";
import type { Store, StoredRecord } from "@graph/runtime";
import { checkName } from "@graph/runtime/internal";
import { checkOptions, GraphError } from "@graph/spec/errors";

/** All that is known of a token, which is not the token. */
export type TokenInfo = {
  id: string;
  namespace: string;
  /** A note for people. */
  name?: string;
  /** It also sees, answers and signals the nodes that have `public: false`. */
  staff: boolean;
  /** Milliseconds since the epoch. */
  createdAt: number;
};

export interface TenantTokens {
  /** The store keeps only a hash of `token`, so it cannot be had again. */
  create(options: {
    namespace: string;
    name?: string;
    staff?: boolean;
  }): Promise<TokenInfo & { token: string }>;
  /** Oldest first. */
  list(query?: { namespace?: string }): Promise<TokenInfo[]>;
  /** Takes a token's id, or the token. Rejects with `unknown-token`. */
  revoke(id: string): Promise<TokenInfo>;
}

type Stored = TokenInfo & { hash: string };

/** The records have no `namespace`, so that erasing one keeps its tokens. */
const KIND = "tenant-token/1";
const ID = /^[\da-f]{12}$/;
const PAGE = 1000;

/** A token is 256 random bits, so a slow hash would add nothing. */
const hashOf = (token: string): Buffer => createHash("sha256").update(token).digest();
const idIn = (token: string): string => token.slice(TENANT_PREFIX.length).split("_")[0] as string;
const infoOf = ({ hash: _, ...info }: Stored): TokenInfo => info;

async function read(store: Store, id: string): Promise<Stored | undefined> {
  const [record] = ID.test(id) ? await store.records({ kind: KIND, key: id, now: Date.now() }) : [];
  return record?.value as Stored | undefined;
}

/** Asks the store each time, so that a revocation holds at once in every process. */
export async function findToken(store: Store, token: string): Promise<TokenInfo | undefined> {
  const stored = await read(store, idIn(token));
  return stored && timingSafeEqual(hashOf(token), Buffer.from(stored.hash, "hex"))
    ? infoOf(stored)
    : undefined;
}

export const isRevoked = async (store: Store, id: string): Promise<boolean> => !(await read(store, id));

/** The tokens that confine a caller to one namespace, on every server that has this store. */
export function tenantTokens(store: Store): TenantTokens {
  return {
    async create(options) {
      checkOptions("create()", options, ["namespace", "name", "staff"]);
      const { namespace = "", name, staff } = options ?? {};
      checkName("namespace", namespace);
      checkName("name", name);
      for (;;) {
        const id = randomBytes(6).toString("hex");
        const token = `${TENANT_PREFIX}${id}_${randomBytes(32).toString("hex")}`;
        const info = { id, namespace, ...(name && { name }), staff: staff === true, createdAt: Date.now() };
        const value = { ...info, hash: hashOf(token).toString("hex") };
        if (await store.swapRecord({ kind: KIND, key: id, value }, undefined, Date.now()))
          return { ...info, token };
      }
    },

    async list(query = {}) {
      checkOptions("list()", query, ["namespace"]);
      const all: TokenInfo[] = [];
      let page: StoredRecord[] = [];
      do {
        page = await store.records({ kind: KIND, now: Date.now(), after: page.at(-1)?.key, limit: PAGE });
        all.push(...page.map(({ value }) => infoOf(value as Stored)));
      } while (page.length === PAGE);
      return all
        .filter(({ namespace }) => namespace === (query.namespace ?? namespace))
        .sort((a, b) => a.createdAt - b.createdAt);
    },

    async revoke(given) {
      const id = String(given).startsWith(TENANT_PREFIX) ? idIn(given) : given;
      const stored = await read(store, id);
      // What is not an id may be a secret, so it is not repeated.
      if (!stored)
        throw new GraphError(
          "unknown-token",
          `This store has no ${ID.test(id) ? `token "${id}"` : "such token"}.`,
        );
      await store.swapRecord({ kind: KIND, key: id }, stored, Date.now());
      return infoOf(stored);
    },
  };
}
