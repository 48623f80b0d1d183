import type { Plan } from "@graph/spec/plan";
import type { GraphCode } from "../code.ts";
import type { JournalEvent, RunStartEvent } from "../events.ts";
import type { StoredRun } from "../extensions/store.ts";
import type { Extensions } from "../jobs/services.ts";
import { type Graph, type GraphSource, loadWith } from "../load.ts";
import { findBuiltIn, unknownFormat, withCodeAdvice } from "../nodes/built-in.ts";
import { workOf } from "../nodes/work.ts";
import { type Program, programOf } from "../program.ts";
import type { ScheduleModule } from "../scheduler/schedule.ts";
import { checkImplementations } from "./extensions.ts";
import { modeOf } from "./mode.ts";
import type { RuntimeOptions } from "./options.ts";

/** Loads graphs, and joins their plans with their code. */
export class Programs {
  readonly #extensions: Extensions;
  readonly #options: RuntimeOptions;
  readonly #checked = new WeakSet<Program>();
  /** By the hash of their plans, the imports of the compiled graphs that it has met. A store holds no code. */
  readonly #code = new Map<string, GraphCode>();

  constructor(extensions: Extensions, options: RuntimeOptions) {
    this.#extensions = extensions;
    this.#options = options;
  }

  load(source: GraphSource): Promise<Graph> {
    return loadWith(this.#extensions.platform, source, this.#options);
  }

  useCode(planHash: string, code: GraphCode): void {
    this.#code.set(planHash, code);
  }

  async of({ plan, dir, code }: Graph): Promise<Program> {
    const program = await programOf(plan, dir, code);
    // A plan whose nodes cannot be prepared is refused before a run of it is stored.
    workOf(program);
    const { formats, platform } = this.#extensions;
    if (code) this.useCode(program.hash, code);
    if (code?.format && !formats.has(code.format.name)) formats.set(code.format.name, code.format);
    for (const reference of program.reducerRefs) await program.modules.get(reference, platform, dir);
    const named = program.graphs.find((graph) => graph.plan.schedule)?.plan.schedule?.module;
    if (named) program.schedule ??= await this.#scheduleOf(program.plan, named, dir);
    return program;
  }

  /** Reading a run needs only this part of its format, so a runtime that lacks the format looks for the package. */
  async #scheduleOf({ format }: Plan, module: string, dir = "."): Promise<ScheduleModule> {
    const { formats, platform } = this.#extensions;
    const found =
      formats.get(format ?? "") ?? (await platform.importPackage(module, dir).catch(() => undefined));
    if (found?.schedule) return found.schedule as ScheduleModule;
    throw unknownFormat(format);
  }

  ofRun({ planHash, graph }: StoredRun, plan: Plan, dir: string | undefined): Promise<Program> {
    const code =
      this.#code.get(planHash) ?? this.#options.graphs?.find((each) => each.plan.name === graph)?.code;
    return this.of({ plan, dir, code });
  }

  /** Throws if the run needs code that is not here. Under a mock, what is missing may never be needed. */
  async check(program: Program, journal: readonly JournalEvent[]): Promise<void> {
    const extensions = this.#extensions;
    const { format } = program.plan;
    if (format !== undefined && !extensions.formats.has(format)) throw unknownFormat(format);
    for (const name of program.builtIns) findBuiltIn(extensions, program.plan, name);
    if (this.#checked.has(program) || modeOf(journal) !== "real") return;
    await checkImplementations(program, extensions, (journal[0] as RunStartEvent).dir).catch((error) =>
      Promise.reject(withCodeAdvice(error, extensions, program.plan)),
    );
    this.#checked.add(program);
  }
}
