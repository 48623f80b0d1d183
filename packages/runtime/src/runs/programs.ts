import { GraphError } from "@graph/spec/errors";
import { isGraphModule, type Plan } from "@graph/spec/plan";
import { dryCode, type GraphCode, isInline } from "../code.ts";
import { isDefined } from "../define/defined.ts";
import type { JournalEvent, RunStartEvent } from "../events.ts";
import type { NewRun, Store, StoredRun } from "../extensions/store.ts";
import type { Extensions } from "../jobs/services.ts";
import { type Graph, type GraphSource, loadWith } from "../load.ts";
import { findBuiltIn, unknownFormat, withCodeAdvice } from "../nodes/built-in.ts";
import { workOf } from "../nodes/work.ts";
import { type Program, programOf } from "../program.ts";
import type { ScheduleModule } from "../scheduler/schedule.ts";
import { checkImplementations } from "./extensions.ts";
import { modeOf } from "./mode.ts";
import type { RuntimeOptions } from "./options.ts";
import { RunCode } from "./run-code.ts";

/** Loads graphs, and joins their plans with their code. */
export class Programs {
  readonly #extensions: Extensions;
  readonly #options: RuntimeOptions;
  readonly #checked = new WeakSet<Program>();
  /** By the hash of their plans, the imports of the compiled graphs that it has met. A store holds no code. */
  readonly #code = new Map<string, GraphCode>();
  readonly #inline = new RunCode();

  constructor(extensions: Extensions, options: RuntimeOptions) {
    this.#extensions = extensions;
    this.#options = options;
  }

  load(source: GraphSource): Promise<Graph> {
    return loadWith(this.#extensions.platform, source, this.#options);
  }

  useCode(
    run: Pick<NewRun, "id" | "createdAt" | "planHash">,
    code: GraphCode | undefined,
    store: Store,
  ): void {
    if (code?.inline) this.#inline.set(run, code, store);
    else if (code) this.#code.set(run.planHash, code);
  }

  async of({ plan, dir, code }: Graph, isDry = false): Promise<Program> {
    const program = await programOf(plan, dir, isDry ? dryCode(code) : code);
    // A plan whose nodes cannot be prepared is refused before a run of it is stored.
    workOf(program);
    const { formats, platform } = this.#extensions;
    if (code && !code.inline) this.#code.set(program.hash, code);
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

  async ofRun(run: StoredRun, plan: Plan, dir: string | undefined, isToGoOn = false): Promise<Program> {
    const code = this.#inline.get(run) ?? this.#code.get(run.planHash) ?? (await this.#listedCode(run));
    return this.of(
      { plan, dir, code: code ?? (await this.#codeInFiles(run, { plan, dir }, isToGoOn)) },
      run.mode === "dry",
    );
  }

  /** From the `*.graph.ts` files that the run began with. As with any module, only a reducer is loaded just to read a run. */
  async #codeInFiles(
    { file }: StoredRun,
    { plan, dir }: Graph,
    isToGoOn: boolean,
  ): Promise<GraphCode | undefined> {
    const { platform } = this.#extensions;
    const modules = [
      ...(file !== undefined && isGraphModule(file) ? [{ file }] : []),
      ...(plan.graphModules ?? []).map((included) => ({
        file: platform.resolve(dir ?? ".", included),
        included,
      })),
    ];
    if (modules.length === 0) return undefined;
    if (!isToGoOn && !(await programOf(plan, dir)).reducerRefs.some(isInline)) return undefined;
    return (await import("../define/module-code.ts")).codeOfModules(platform, modules);
  }

  /** From the graph in `graphs` that has the run's name. Of several, it is the one with the run's plan. */
  async #listedCode({ id, graph: name, planHash }: StoredRun): Promise<GraphCode | undefined> {
    const listed = [...new Set(this.#options.graphs)].filter(
      (each) => !isDefined(each) || String(each.definition.name ?? name) === name,
    );
    const loaded = await Promise.all(listed.map((each) => this.load(each)));
    const named = loaded.filter(({ plan }) => plan.name === name);
    const codes = new Set(named.map(({ code }) => code));
    if (codes.size < 2 || !named.some(({ code }) => code?.inline)) return named[0]?.code;
    const programs = await Promise.all(named.map(({ plan, dir, code }) => programOf(plan, dir, code)));
    const [same, another] = new Set(programs.filter(({ hash }) => hash === planHash));
    if (same && !another) return same.code;
    throw new GraphError(
      "invalid-call",
      `"graphs" has ${codes.size} graphs named "${name}", and run "${id}" could be of either. Give each its own "name", or pass the right one: resume(id, { graph }).`,
    );
  }

  /** Throws if the run needs code that is not here. Under a mock, what is missing may never be needed. */
  async check(program: Program, journal: readonly JournalEvent[]): Promise<void> {
    const extensions = this.#extensions;
    const { format } = program.plan;
    if (format !== undefined && !extensions.formats.has(format)) throw unknownFormat(format);
    for (const name of program.builtIns) findBuiltIn(extensions, program.plan, name);
    program.imported.requireChecks();
    if (this.#checked.has(program) || modeOf(journal) !== "real") return;
    await checkImplementations(program, extensions, (journal[0] as RunStartEvent).dir).catch((error) =>
      Promise.reject(withCodeAdvice(error, extensions, program.plan)),
    );
    this.#checked.add(program);
  }
}
