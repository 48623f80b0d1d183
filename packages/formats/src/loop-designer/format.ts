import type { Graph, GraphSource } from "@graph/runtime";
import { checkOptions, didYouMean, GraphError } from "@graph/spec/errors";
import { getOwn, isList, isObject, mapValues } from "@graph/spec/json";
import { lazyHandlers } from "../lazy.ts";
import type { ReportingFormat } from "../reporting.ts";
import {
  type AliasCard,
  type Components,
  presetOf,
  RUN_SLOTS,
  type RunSlot,
  SLOTS,
  type Slot,
  unknownComponent,
} from "./components.ts";
import { type Checked, loopDesignerFile } from "./file-format.ts";
import { readMock } from "./mock.ts";
import { FORMAT_NAME, HANDLER_NAMES } from "./names.ts";
import type { PlanOptions } from "./plan/parts.ts";
import type { Registered, SlotImplementations } from "./run/slot-types.ts";

export interface LoopDesignerOptions extends PlanOptions {
  /** How often `plan_execute` may plan again. Default 3. */
  maxReplans?: number;
}

/** A loop is any graph that takes `message` and `conversation`. */
type Implementations = SlotImplementations & { loop: GraphSource };

export type Activation = { preset: string } | { slot: string; alias: string };

export interface LoopDesigner extends ReportingFormat<Checked> {
  /** Adds an alias to a slot. A run names its components, so register it again before a resume in another process. */
  register<Name extends Slot>(
    slot: Name,
    alias: string,
    implementation: Implementations[Name],
    card?: { description?: string; version?: string },
  ): void;
  /** Each slot with its aliases, the registered ones included. */
  slots(active: Components): Record<Slot, { active: string; available: AliasCard[] }>;
  /** The components after a change. Throws `unknown-component`. */
  activate(current: Components, change: Activation): Components;
  /** What to run for a chat turn. `graph` is the active one, which only the `graph` loop needs. */
  turn(
    components: Components,
    graph?: GraphSource,
  ): Promise<{ graph: GraphSource; vars?: Record<RunSlot, string> }>;
}

export function loopDesigner(options: LoopDesignerOptions = {}): LoopDesigner {
  checkOptions("loopDesigner()", options, ["model", "tools", "shell", "maxReplans"]);
  const { maxReplans = 3 } = options;
  if (!Number.isSafeInteger(maxReplans) || maxReplans < 0)
    throw new GraphError("invalid-call", '"maxReplans" must be a whole number, from 0.');
  const cards = mapValues(SLOTS, (builtIn) => [...builtIn]) as Record<Slot, AliasCard[]>;
  const registered: Registered & { loop?: Map<string, GraphSource> } = {};

  function aliasesOf(slot: string): string[] {
    const available = getOwn(cards, slot);
    if (!available) throw unknownComponent("slot", slot, Object.keys(cards));
    return available.map(({ alias }) => alias);
  }

  function checkAlias(slot: string, alias: string): void {
    if (!aliasesOf(slot).includes(alias)) throw unknownComponent(slot, alias, aliasesOf(slot));
  }

  async function builtInLoop(name: string): Promise<Graph> {
    const { directPlan, planExecutePlan } = await import("./plan/loops.ts");
    return { plan: name === "direct" ? directPlan(options) : planExecutePlan(options, maxReplans) };
  }

  return {
    ...loopDesignerFile(options),
    handlers: lazyHandlers(HANDLER_NAMES, async () =>
      (await import("./run/handlers.ts")).handlersFor(registered),
    ),
    checkVars(vars) {
      for (const [slot, value] of Object.entries(vars)) {
        if (slot === "preset") presetOf(String(value));
        else if (!RUN_SLOTS.includes(slot as RunSlot))
          throw new GraphError(
            "invalid-input",
            `The graph has no variable "${slot}".${didYouMean(slot, ["preset", ...RUN_SLOTS])}`,
          );
        else if (value !== "") checkAlias(slot, String(value));
      }
    },
    bundled: async (name) =>
      name === "direct" || name === "plan_execute"
        ? builtInLoop(name)
        : getOwn((await import("./samples.ts")).SAMPLES, name),
    mock: readMock,
    report: async (run, kind) => (await import("./record/report.ts")).report(run, kind),
    readTrace: async ({ format, steps }) =>
      format === FORMAT_NAME && isList(steps) ? steps.filter(isObject) : undefined,

    register(slot, alias, implementation, { description = "", version = "1.0.0" } = {}) {
      // Replacing one would change the runs in flight.
      if (aliasesOf(slot).includes(alias) || !alias)
        throw new GraphError(
          "invalid-call",
          `The ${slot} slot cannot take the alias "${alias}". Choose a new one.`,
        );
      if (slot !== "loop" && typeof implementation !== "function")
        throw new GraphError("invalid-call", `The ${slot} "${alias}" must be a function.`);
      const bySlot = registered as Record<string, Map<string, unknown> | undefined>;
      bySlot[slot] = (bySlot[slot] ?? new Map()).set(alias, implementation);
      cards[slot].push({ alias, version, description });
    },

    slots: (active) =>
      mapValues(cards, (available, slot) => ({
        active: active[slot as Slot],
        available: [...available],
      })) as ReturnType<LoopDesigner["slots"]>,

    activate(current, change) {
      if ("slot" in change) {
        checkAlias(change.slot, change.alias);
        return { ...current, [change.slot]: change.alias };
      }
      return presetOf(change.preset);
    },

    async turn(components, graph) {
      const { loop } = components;
      for (const slot of Object.keys(cards)) checkAlias(slot, components[slot as Slot]);
      const custom = registered.loop?.get(loop);
      if (custom) return { graph: custom };
      const vars = Object.fromEntries(RUN_SLOTS.map((slot) => [slot, components[slot]])) as Record<
        RunSlot,
        string
      >;
      if (loop !== "graph") return { graph: await builtInLoop(loop), vars };
      if (graph === undefined)
        throw new GraphError("no-active-graph", "The graph loop needs a graph. Activate one.");
      return { graph, vars };
    },
  };
}
