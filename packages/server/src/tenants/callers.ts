import { tenantTokenIn, tokenGuard } from "@graph/http";
import { memoryStore, type Store } from "@graph/runtime";
import { checkName } from "@graph/runtime/internal";
import { GraphError, messageOf } from "@graph/spec/errors";
import { Caller, OPERATOR } from "../http/caller.ts";
import { HttpError, refuse } from "../http/errors.ts";
import { forTenant } from "./failures.ts";
import { badToken, Revocations } from "./revocations.ts";
import { RunIds } from "./run-ids.ts";
import { findToken } from "./tokens.ts";

type Named = string | { namespace: string; staff?: boolean } | undefined | null;

export interface CallerOptions {
  /**
   * Tells the namespace of a request that has no token of ours, from the app's own sign-in. It must not read the body.
   * If it throws or gives none, the request is refused. With it, only `token` makes a caller the operator.
   */
  namespaceFor?(request: Request): Named | Promise<Named>;
  /** Hears what went wrong where no request is to blame. Without it, only the host's warnings are logged. */
  onWarning?(message: string): void;
}

/** None of them chooses a namespace. A client that believes so must not be served from another. */
const NAMING_HEADERS = ["namespace", "x-namespace", "graph-namespace", "x-graph-namespace"];

/** Finds out who sent each request. */
export class Callers {
  readonly #options: CallerOptions;
  readonly #hasToken: boolean;
  readonly #lacksToken: ReturnType<typeof tokenGuard>;
  readonly #store: Store;
  readonly #ids: RunIds;
  readonly #revocations: Revocations;

  constructor(options: CallerOptions & { token?: string | false; keptIn?: string; store?: Store }) {
    const { token, keptIn, namespaceFor, store = memoryStore() } = options;
    if (namespaceFor !== undefined && typeof namespaceFor !== "function")
      throw new GraphError(
        "invalid-call",
        '"namespaceFor" must be a function from a request to a namespace.',
      );
    this.#options = options;
    this.#hasToken = typeof token === "string";
    this.#lacksToken = tokenGuard(token, keptIn);
    this.#store = store;
    this.#ids = new RunIds(store);
    this.#revocations = new Revocations(store);
  }

  /** Has `respond` answer the request for its caller, or refuses it. */
  async serve(request: Request, respond: (caller: Caller) => Promise<Response>): Promise<Response> {
    const { namespaceFor, onWarning } = this.#options;
    const refusal = this.#lacksToken(request);
    if (!refusal && (this.#hasToken || !namespaceFor)) return respond(OPERATOR);
    const token = tenantTokenIn(request);
    if (token === undefined && !namespaceFor) refuse(refusal);
    try {
      if (token === undefined) return await respond(this.#tenant(await this.#signedIn(request)));
      const found = await findToken(this.#store, token);
      if (!found) throw badToken();
      return await this.#revocations.during(found.id, (revoked) => {
        const caller = this.#tenant(found, revoked);
        for (const header of NAMING_HEADERS) caller.namespace(request.headers.get(header) ?? undefined);
        return respond(caller);
      });
    } catch (error) {
      throw forTenant(error, onWarning);
    }
  }

  #tenant({ namespace, staff }: { namespace: string; staff?: boolean }, revoked?: AbortSignal): Caller {
    const explain = (error: unknown): GraphError => forTenant(error, this.#options.onWarning);
    return new Caller({ namespace, isStaff: staff === true, ids: this.#ids, revoked, explain });
  }

  async #signedIn(request: Request): Promise<{ namespace: string; staff?: boolean }> {
    try {
      const given = await this.#options.namespaceFor?.(request);
      const named = typeof given === "string" ? { namespace: given } : given;
      if (named && named.namespace !== "") {
        checkName("namespace", named.namespace ?? "");
        return named;
      }
    } catch (error) {
      this.#options.onWarning?.(`A request was refused, since "namespaceFor" failed: ${messageOf(error)}`);
    }
    throw new HttpError(
      "unauthorized",
      "This request is from nobody who is signed in. Sign in, and try again.",
    );
  }
}
