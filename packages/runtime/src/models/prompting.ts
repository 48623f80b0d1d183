import { didYouMean, GraphError } from "@graph/spec/errors";
import { getOwn } from "@graph/spec/json";
import { compileText, compileValue, type ModelSettings, type PromptSettings } from "@graph/spec/plan";
import type { Job } from "../jobs/job.ts";
import { loadAttachments } from "./attachments.ts";
import type { Concluded, Conversation } from "./conversation.ts";
import { prepareExamples } from "./examples.ts";
import { givenFilesFor } from "./given-files.ts";
import { History } from "./history/history.ts";
import { instructionsIn } from "./history/read.ts";
import { earlierVisits } from "./history/visits.ts";
import { trimPrompt } from "./outgoing.ts";

/** The node's model and its fallbacks, as this run names them. */
export function prepareModels(settings: ModelSettings): (job: Job) => (string | undefined)[] {
  const named = prepareNamedModels(settings);
  return (job) => {
    const override = job.services.run.start.model;
    return override === undefined ? named(job) : [override];
  };
}

/** As the node names them. */
export function prepareNamedModels({
  model,
  fallbackModels = [],
}: Pick<ModelSettings, "model" | "fallbackModels">): (job: Job) => (string | undefined)[] {
  const choosers = [model, ...fallbackModels].map((template) => {
    if (!template?.includes("{{")) return () => template;
    const render = compileText(template);
    return ({ visit }: Job): string => {
      // Text from a user or a model may pick among the graph's models, and may not name any other.
      const alias = render(visit);
      const { models } = visit.frame.graph.plan;
      if (getOwn(models, alias)) return alias;
      throw new GraphError(
        "missing-model",
        `The model "${alias}" is not an alias in "models".${didYouMean(alias, Object.keys(models))}`,
      );
    };
  });
  return (job) => choosers.map((choose) => choose(job));
}

type Prompting = Pick<
  Conversation,
  "prefix" | "examples" | "opening" | "past" | "goesOn" | "settings" | "models"
> & {
  /** Gives the job its writes to the history. */
  conclude(concluded: Concluded): void;
};

/** The part of a conversation that agents and gates have in common. `guidance` follows the prompt. */
export function preparePrompting(settings: PromptSettings, guidance = ""): (job: Job) => Prompting {
  const prompt = compileText(settings.prompt ?? "");
  const system = compileText(settings.system ?? "");
  const attach = (settings.attach ?? []).map((template) => ({ template, render: compileValue(template) }));
  const models = prepareModels(settings);

  const examples = prepareExamples(settings, guidance);

  const addsExchange =
    settings.history !== undefined && "historyWrite" in settings && settings.historyWrite === true;

  async function opening(job: Job, history: History | undefined): ReturnType<Conversation["opening"]> {
    const { visit } = job;
    const asked = prompt(visit);
    const inHistory =
      settings.history === undefined ? [] : visit.frame.state.systemMessages(settings.history);
    const instructions = [system(visit), ...inHistory.map(instructionsIn)];
    const loaded = (
      await Promise.all(
        attach
          .map(({ template, render }) => [template, render(visit)] as const)
          .map((each) => loadAttachments(job, ...each)),
      )
    ).flat();
    const given = givenFilesFor(job);
    if (given) loaded.push(...given.attachments, ...given.texts);
    const repeats = history?.repeats();
    const parts = [asked, ...loaded].filter((part) => part !== "" && !repeats?.(part));
    const attachments = parts.filter((part) => typeof part !== "string");
    const whole = parts.filter((part) => typeof part === "string").join("\n\n");
    const trimmed = trimPrompt(job, whole, settings.maxInputChars);
    const text = trimmed !== whole && repeats?.(trimmed) ? "" : trimmed;
    return {
      text: [text, guidance].filter(Boolean).join("\n\n"),
      ...(instructions.some(Boolean) && { system: instructions.filter(Boolean).join("\n\n") }),
      ...(attachments.length > 0 && { attachments }),
    };
  }

  return (job) => {
    const history = settings.history === undefined ? undefined : new History(job, settings, settings.history);
    // Its earlier visits are in `history` already if it writes there.
    const remembers = settings.resident === true && !addsExchange && job.visit.node.index >= 0;
    return {
      prefix: "",
      settings,
      examples,
      models: models(job),
      goesOn: (history !== undefined || remembers) && settings.keepLast !== 0,
      past: remembers ? earlierVisits(job, settings.keepLast, history) : history,
      opening: () => opening(job, history),
      conclude(concluded) {
        const writes = history?.writes(concluded, addsExchange);
        if (writes?.length) job.writes = writes;
      },
    };
  };
}
