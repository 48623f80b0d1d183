import { storeErrors } from "@graph/runtime";
import { GraphError } from "@graph/spec/errors";
import type { RunIds } from "../tenants/run-ids.ts";

export interface Tenant {
  namespace: string;
  /** It also sees, answers and signals the nodes that have `public: false`. */
  isStaff: boolean;
  ids: RunIds;
  /** Aborts if its token is revoked while the request is open. */
  revoked?: AbortSignal;
  /** An error as it may be told of it. */
  explain(error: unknown): GraphError;
}

/** Who sent a request: the operator, who may do everything, or a tenant, who has one namespace. */
export class Caller {
  readonly tenant: Tenant | undefined;

  constructor(tenant: Tenant | undefined) {
    this.tenant = tenant;
  }

  /** The namespace to act in: the one that the operator named, if any, or the tenant's own. Refuses another's. */
  namespace(named?: string): string | undefined {
    if (!this.tenant) return named;
    const { namespace } = this.tenant;
    if (named === undefined || named === namespace) return namespace;
    throw new GraphError(
      "forbidden",
      `This caller may use only the namespace "${namespace}". Name no other.`,
    );
  }

  /** The stored id of a run that a request names. To a tenant, another's run is one that does not exist. */
  async runId(given: string): Promise<string> {
    if (!this.tenant) return given;
    const { id, exists } = await this.tenant.ids.of(this.tenant.namespace, given);
    if (!exists) throw storeErrors.unknownRun(given);
    return id;
  }

  /** The id to store for a run that may not exist yet. */
  async newRunId(given: string | undefined): Promise<string | undefined> {
    if (!this.tenant || given === undefined) return given;
    return (await this.tenant.ids.of(this.tenant.namespace, given)).id;
  }

  /** Refuses a tenant that has given any of these options. */
  keepForOperator(options: Record<string, unknown>): void {
    const given = Object.keys(options).find((name) => options[name] !== undefined);
    if (this.tenant && given !== undefined)
      throw new GraphError("forbidden", `Only the server's operator may give "${given}". Leave it out.`);
  }
}

export const OPERATOR: Caller = new Caller(undefined);
