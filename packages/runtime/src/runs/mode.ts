import { GraphError } from "@graph/spec/errors";
import { type JsonObject, toJson } from "@graph/spec/json";
import { type MockScript, readScript, type Script } from "@graph/spec/plan";
import type { JournalEvent, RunStartEvent } from "../events.ts";
import type { Extensions } from "../jobs/services.ts";
import { keptScript } from "../mock/kept.ts";
import { Mock } from "../mock/mock.ts";
import type { Program } from "../program.ts";
import type { RuntimeOptions } from "./options.ts";

export type Mode = "real" | "mock" | "dry";

export function modeOf(journal: readonly JournalEvent[]): Mode {
  if ((journal[0] as RunStartEvent).dryRun) return "dry";
  return keptScript(journal) ? "mock" : "real";
}

/** A runtime's mock script or dry run, and what they mean for each run. A run keeps the mode that it began in. */
export class Modes {
  readonly #extensions: Extensions;
  readonly #isDry: boolean;
  readonly #script: JsonObject | undefined;
  readonly #checked = new WeakMap<Program, Script>();

  constructor(extensions: Extensions, { mock, dryRun, formats }: RuntimeOptions) {
    this.#extensions = extensions;
    this.#isDry = Boolean(dryRun);
    if (mock === undefined) return;
    // A format may read it in its own way, and that is known only with the graph.
    if (!formats?.length) readScript(mock);
    this.#script = toJson(mock, "The mock script") as JsonObject;
  }

  get isReal(): boolean {
    return !this.#isDry && !this.#script;
  }

  /** False if this runtime was made to do less than such a run would. */
  allows(mode: Mode): boolean {
    return this.isReal || mode === "dry" || (mode === "mock" && !this.#isDry);
  }

  /** Why this runtime leaves a run alone, if it does. */
  refusal(id: string, journal: readonly JournalEvent[]): GraphError | undefined {
    const mode = modeOf(journal);
    if (this.allows(mode)) return undefined;
    const own = this.#isDry ? "dry" : "mock";
    return new GraphError(
      "invalid-call",
      `Run "${id}" is a ${mode} run, so it cannot go on as a ${own} run. Resume it as it is, or fork it to try a ${own} copy.`,
    );
  }

  /** A run's own script, or else this runtime's, checked for the graph. */
  scriptFor(program: Program, own?: MockScript): JsonObject | undefined {
    const script = own === undefined ? this.#script : (toJson(own, "The mock script") as JsonObject);
    if (script) this.#read(script, program);
    return script;
  }

  mockFor(program: Program, journal: readonly JournalEvent[]): Mock | undefined {
    const kept = this.#kept(journal);
    return kept && new Mock(this.#read(kept, program), journal);
  }

  /** The script that the journal has, as version 1 spells it. */
  keptScript(program: Program, journal: readonly JournalEvent[]): MockScript | undefined {
    const kept = this.#kept(journal);
    return kept && this.#translate(kept, program);
  }

  #kept(journal: readonly JournalEvent[]): JsonObject | undefined {
    return keptScript(journal) ?? ((journal[0] as RunStartEvent).dryRun && {});
  }

  #read(json: JsonObject, program: Program): Script {
    if (json !== this.#script) return readScript(this.#translate(json, program));
    const script = this.#checked.get(program) ?? readScript(this.#translate(json, program));
    this.#checked.set(program, script);
    return script;
  }

  #translate(json: JsonObject, { plan }: Program): MockScript {
    return this.#extensions.formats.get(plan.format ?? "")?.mock?.(json, plan) ?? json;
  }
}
