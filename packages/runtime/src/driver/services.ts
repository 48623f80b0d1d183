import { GraphError } from "@graph/spec/errors";
import type { Json } from "@graph/spec/json";
import type { CodeRef } from "@graph/spec/plan";
import type { FormatRuntime } from "../extensions/format.ts";
import type { Handler } from "../extensions/handler.ts";
import type { Provider } from "../extensions/provider.ts";
import type { Tool, ToolSource } from "../extensions/tool.ts";
import type { Mock } from "../mock/mock.ts";
import { scriptedResult } from "../mock/results.ts";
import type { Work } from "../nodes/index.ts";
import type { Clock } from "../platform/clock.ts";
import type { Platform } from "../platform/platform.ts";
import type { Program } from "../program.ts";
import type { Run } from "../scheduler/run.ts";
import { Toolbox } from "../tools/toolbox.ts";
import { Admission, type Admitter } from "./admission.ts";
import type { Environment } from "./environment.ts";
import type { Job } from "./job.ts";

/** What a runtime was given. */
export interface Extensions {
  platform: Platform;
  providers: ReadonlyMap<string, Provider>;
  tools: ReadonlyMap<string, Tool>;
  toolSources: ReadonlyMap<string, ToolSource>;
  handlers: Readonly<Record<string, Handler>>;
  /** A compiled graph adds its own. */
  formats: Map<string, FormatRuntime>;
}

/** All that the nodes of one run can use, for as long as this process holds it. */
export class Services {
  readonly extensions: Extensions;
  readonly program: Program;
  readonly run: Run;
  readonly environment: Environment;
  readonly mock: Mock | undefined;
  #admission: Admission | undefined;
  #toolbox: Toolbox | undefined;
  #commands: Map<Job, Promise<unknown>> | undefined;

  constructor(
    extensions: Extensions,
    program: Program,
    run: Run,
    environment: Environment,
    mock: Mock | undefined,
  ) {
    this.extensions = extensions;
    this.program = program;
    this.run = run;
    this.environment = environment;
    this.mock = mock;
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

  get admission(): Admitter {
    this.#admission ??= new Admission(this.run.limits, this.run.meter);
    return this.#admission;
  }

  get toolbox(): Toolbox {
    this.#toolbox ??= new Toolbox(this);
    return this.#toolbox;
  }

  /** A path of the plan, which is relative to the root graph's folder. */
  resolve(...paths: string[]): string {
    return this.extensions.platform.resolve(this.run.start.dir ?? ".", ...paths);
  }

  load(reference: CodeRef): unknown {
    return this.program.modules.get(reference, this.extensions.platform, this.run.start.dir);
  }

  work(job: Job): Json | Promise<Json> {
    const { node, refusal, exhausted } = job.visit;
    if (refusal) throw new GraphError(refusal.code, refusal.message);
    if (exhausted) {
      const { onExhausted = null, maxVisits } = node.plan;
      return Object.freeze({ choice: onExhausted, reason: `All ${maxVisits} visits are spent.` });
    }
    return (this.mock && scriptedResult(job, this.mock)) ?? (this.program.works[node.serial] as Work)(job);
  }

  /** A command that was stopped takes a moment to end. Neither a later command nor the run's end may overtake it. */
  outlive<T>(command: Promise<T>, job: Job): Promise<T> {
    this.#commands ??= new Map();
    const ended = command.catch(() => {}).then(() => this.#commands?.delete(job));
    this.#commands.set(job, ended);
    return command;
  }

  stoppedCommands(): Promise<unknown> {
    return Promise.all(Array.from(this.#commands ?? [], ([job, ended]) => job.isLive || ended));
  }

  /** Undefined if there is nothing to wait for. */
  close(): Promise<unknown> | undefined {
    if (!this.#toolbox && !this.#commands) return undefined;
    return Promise.all([this.#toolbox?.close(), this.stoppedCommands()]);
  }
}
