import type { Graph, Plan } from "@graph/runtime";
import { nodePlatform } from "@graph/runtime/internal";
import {
  checkImplementations,
  checkModel,
  collectExtensions,
  type Given,
  GraphIndex,
  NOTHING_GIVEN,
  nodesOf,
  programOf,
  StandIns,
  sdkToolsOf,
  systemClock,
  type TestedGraph,
  type TestOptions,
  unpricedModel,
} from "@graph/runtime/internal/evaluations";
import { getOwn } from "@graph/spec/json";
import {
  featuresOf,
  loadPatternsFor,
  mediaTermsOf,
  modelChoices,
  modelEntry,
  priceAdvice,
  priceOf,
} from "@graph/spec/plan";
import type { Evaluation, Row, Variant } from "../types.ts";
import { COST_LIMIT } from "./limit.ts";
import { scriptOf } from "./script.ts";

/** A graph that is ready for its rows. */
export interface Subject extends TestedGraph {
  /** With stand-ins for its tools. */
  plan: Plan;
  sdkTools: Awaited<ReturnType<typeof sdkToolsOf>>;
}

type VariantSubject = Subject & { scriptFor(row: Row): Given };

/** Some formats give every node of a mock run a placeholder, which here would keep it from its model. */
export function withRealModels({ formats, ...options }: TestOptions): TestOptions {
  return {
    ...options,
    formats: formats?.map(({ ...format }) => {
      const { mock } = format;
      if (mock)
        format.mock = (script, plan) => {
          const usual = mock({}, plan);
          const isAskedFor = ([path]: [string, unknown]): boolean =>
            Object.hasOwn(script, path) || !Object.hasOwn(usual, path);
          return Object.fromEntries(Object.entries(mock(script, plan)).filter(isAskedFor));
        };
      return format;
    }),
  };
}

/** Throws for what would fail every row after some of its calls were paid for, such as a missing module or price. */
async function prepare(
  graph: Graph,
  given: Given,
  options: TestOptions,
  hasCostLimit: boolean,
): Promise<Subject> {
  const names = new GraphIndex(await programOf(graph.plan, graph.dir), options.formats, true);
  const subject = { file: graph.file ?? "", graph, names };
  const sdkTools = await sdkToolsOf({ given, subject }, nodePlatform, options.tools);
  const standIns = new StandIns(given, names, systemClock, true);
  const plan = standIns.plan();
  const program = await programOf(plan, graph.dir, graph.code);
  const runtime = standIns.options(options, sdkTools);
  const script =
    names.format?.mock?.(runtime.mock as Parameters<NonNullable<typeof names.format.mock>>[0], plan) ?? {};
  const real = [...nodesOf(program.plan, true)].filter(
    ({ path }) => !standIns.isScripted(path) && !getOwn(script, path),
  );
  const planned = new Set(real.map((node) => node.plan));
  const unscripted = { ...program, nodes: program.nodes.filter((node) => planned.has(node.plan)) };
  const extensions = collectExtensions(nodePlatform, { ...options, ...runtime });
  if (given.model !== undefined) checkModel(unscripted, extensions, given.model);
  await checkImplementations(unscripted, extensions, graph.dir);

  for (const {
    plan: node,
    graph: { models },
  } of hasCostLimit ? real : []) {
    const { chat, mediaWork, models: named } = featuresOf(node);
    if (mediaWork && named) {
      for (const name of modelChoices(named, models).flat())
        if (!mediaTermsOf(modelEntry(name, models), models, mediaWork).rates)
          throw unpricedModel(COST_LIMIT, name, priceAdvice(mediaWork.kind));
    }
    const used = !chat ? [] : given.model === undefined ? modelChoices(chat, models).flat() : [given.model];
    const unpriced = used.find((name) => !priceOf(modelEntry(name, models), models));
    if (unpriced !== undefined) throw unpricedModel(COST_LIMIT, unpriced);
  }
  return { ...subject, plan, sdkTools };
}

/** Prepares each graph once, for all its rows. */
export class Subjects {
  readonly #options: TestOptions;
  readonly #hasCostLimit: boolean;
  readonly #ofGraphs = new WeakMap<Graph, Map<string | undefined, Promise<Subject>>>();
  readonly #ofVariants = new WeakMap<Variant, Promise<VariantSubject>>();
  readonly #rows: readonly Row[];

  constructor(options: TestOptions, { limits, rows }: Evaluation) {
    this.#options = options;
    this.#hasCostLimit = limits.maxCost !== undefined;
    this.#rows = rows;
  }

  /** For a graph with no script. */
  of(graph: Graph, model: string | undefined): Promise<Subject> {
    const byModel = this.#ofGraphs.get(graph) ?? new Map<string | undefined, Promise<Subject>>();
    const subject =
      byModel.get(model) ?? prepare(graph, { ...NOTHING_GIVEN, model }, this.#options, this.#hasCostLimit);
    this.#ofGraphs.set(graph, byModel.set(model, subject));
    return subject;
  }

  ofVariant(variant: Variant): Promise<VariantSubject> {
    const prepared = async (): Promise<VariantSubject> => {
      const { graph, given, model = given.model } = variant;
      const subject = await prepare(graph, { ...given, model }, this.#options, this.#hasCostLimit);
      await loadPatternsFor([...given.mock, ...given.tools, ...given.answers, given.memory, given.thread]);
      return { ...subject, scriptFor: scriptOf(variant, this.#rows) };
    };
    const subject = this.#ofVariants.get(variant) ?? prepared();
    this.#ofVariants.set(variant, subject);
    return subject;
  }
}
