import type { CodeRef } from "@graph/spec/plan";
import type { FormatHandler, FormatRuntime } from "../extensions/format.ts";
import type { Handler } from "../extensions/handler.ts";
import type { Provider } from "../extensions/provider.ts";
import type { Store } from "../extensions/store.ts";
import type { ToolSource } from "../extensions/tool.ts";
import type { Mock } from "../mock/mock.ts";
import type { Paces } from "../models/pace/paces.ts";
import type { Clock } from "../platform/clock.ts";
import type { Platform } from "../platform/platform.ts";
import type { Program } from "../program.ts";
import type { Run, Visit } from "../scheduler/run.ts";
import type { Environment } from "../secrets/environment.ts";
import type { GivenTool } from "../tools/given.ts";

/** What a runtime was given. */
export interface Extensions {
  platform: Platform;
  providers: ReadonlyMap<string, Provider>;
  paces: Paces;
  tools: ReadonlyMap<string, GivenTool>;
  toolSources: ReadonlyMap<string, ToolSource>;
  handlers: Readonly<Record<string, Handler>>;
  builtIns: Readonly<Record<string, FormatHandler>> | undefined;
  /** A compiled graph adds its own. */
  formats: Map<string, FormatRuntime>;
  /** Only an evaluation has one. Its type, in `models/broker.ts`, builds on this file's. */
  broker?: object;
}

/** What a run's jobs share, and what must be closed when this process lets go of the run. */
interface Resource {
  close(): Promise<unknown>;
}

/** All that the nodes of one run can use, for as long as this process holds it. */
export class Services {
  readonly extensions: Extensions;
  readonly program: Program;
  readonly run: Run;
  readonly environment: Environment;
  readonly mock: Mock | undefined;
  /** A job writes only media to it, and all else through its records. Absent where no job runs. */
  readonly store: Store | undefined;
  #resources: Map<unknown, Resource> | undefined;

  constructor(
    extensions: Extensions,
    program: Program,
    run: Run,
    environment: Environment,
    mock: Mock | undefined,
    store?: Store,
  ) {
    this.extensions = extensions;
    this.program = program;
    this.run = run;
    this.environment = environment;
    this.mock = mock;
    this.store = store;
  }

  get clock(): Clock {
    return this.extensions.platform.clock;
  }

  /** The working folder that the run began in. Version 1 did not always keep it. */
  get cwd(): string {
    return this.run.start.cwd ?? this.extensions.platform.resolve(".");
  }

  get isDryRun(): boolean {
    return this.run.start.dryRun === true;
  }

  /** Whether a script or a placeholder answers in place of the visit's model. */
  mocksModelOf(visit: Visit): boolean {
    return this.mock !== undefined && (!this.extensions.broker || this.mock.answerAt(visit, 0) !== undefined);
  }

  /** The run's one instance of a class, made when it is first needed. */
  use<T extends Resource>(Class: new (services: Services) => T): T {
    this.#resources ??= new Map();
    const resource = this.#resources.get(Class) ?? new Class(this);
    this.#resources.set(Class, resource);
    return resource as T;
  }

  /** A path of the plan, which is relative to the root graph's folder. */
  resolve(...paths: string[]): string {
    return this.extensions.platform.resolve(this.run.start.dir ?? ".", ...paths);
  }

  load(reference: CodeRef): unknown {
    return this.program.modules.get(reference, this.extensions.platform, this.run.start.dir);
  }

  /** Undefined if there is nothing to wait for. */
  close(): Promise<unknown> | undefined {
    return this.#resources && Promise.all(Array.from(this.#resources.values(), (each) => each.close()));
  }
}
