import { GraphError, messageOf } from "@graph/spec/errors";
import type { RunStartEvent } from "../events.ts";
import type { NewRun } from "../extensions/store.ts";
import type { Platform } from "../platform/platform.ts";
import { Environment, ProcessEnvironment, type Variables } from "../secrets/environment.ts";
import { givenNamespace } from "./namespaces.ts";
import type { DriveOptions, RuntimeOptions } from "./options.ts";

/** Gives each run its environment variables. */
export class Environments {
  readonly #platform: Platform;
  readonly #options: RuntimeOptions;
  #inherited: ProcessEnvironment | undefined;

  constructor(platform: Platform, options: RuntimeOptions) {
    this.#platform = platform;
    this.#options = options;
  }

  /** `credentials` names the variables that a graph reads credentials from. A run's `start` may name more. */
  create(credentials: readonly string[], given?: Variables, start?: RunStartEvent): Environment {
    // Runs that start together share one, until it is listed: none of them misses a variable that was set before it asked.
    if (!this.#inherited || this.#inherited.isListed)
      this.#inherited = new ProcessEnvironment(this.#platform.env(), this.#inherited);
    const declared = start?.credentials ? [...credentials, ...start.credentials] : credentials;
    return new Environment(declared, this.#inherited, given);
  }

  /** The variables of a run that is to start or go on. */
  async variablesFor(
    { id, graph, namespace, thread }: Pick<NewRun, "id" | "graph" | "namespace" | "thread">,
    { env }: DriveOptions,
  ): Promise<Variables | undefined> {
    if (!this.#options.envFor) return env;
    try {
      return {
        ...(await this.#options.envFor({ id, graph, namespace: givenNamespace(namespace), thread })),
        ...env,
      };
    } catch (error) {
      throw new GraphError("missing-env", `"envFor" gave no variables for run "${id}": ${messageOf(error)}`);
    }
  }
}
