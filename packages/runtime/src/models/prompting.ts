import { didYouMean, GraphError } from "@graph/spec/errors";
import { getOwn, type JsonObject, toText } from "@graph/spec/json";
import { compileText, compileValue, type ModelSettings, type PromptSettings } from "@graph/spec/plan";
import type { Message } from "../extensions/provider.ts";
import type { Job } from "../jobs/job.ts";
import { loadAttachments } from "./attachments.ts";
import type { Conversation } from "./conversation.ts";
import { trimPrompt } from "./outgoing.ts";
import { transcript } from "./transcript.ts";

/** The node's model and its fallbacks, as this run names them. */
export function prepareModels({
  model,
  fallbackModels = [],
}: ModelSettings): (job: Job) => (string | undefined)[] {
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
  return (job) => {
    const override = job.services.run.start.model;
    return override === undefined ? choosers.map((choose) => choose(job)) : [override];
  };
}

type Prompting = Pick<Conversation, "prefix" | "opening" | "earlier" | "goesOn" | "settings" | "models">;

/** The part of a conversation that agents and gates have in common. `guidance` follows the prompt. */
export function preparePrompting(settings: PromptSettings, guidance = ""): (job: Job) => Prompting {
  const prompt = compileText(settings.prompt ?? "");
  const system = compileText(settings.system ?? "");
  const attach = (settings.attach ?? []).map((template) => ({ template, render: compileValue(template) }));
  const models = prepareModels(settings);

  return (job) => ({
    prefix: "",
    settings,
    models: models(job),
    goesOn: (settings.history !== undefined || settings.resident) && settings.keepLast !== 0,
    earlier: (model, systemText) => [
      ...historyOf(job, settings),
      ...residentHistory(job, settings, model, systemText),
    ],
    async opening() {
      const { visit } = job;
      const asked = prompt(visit);
      const inHistory =
        settings.history === undefined ? [] : visit.frame.state.systemMessages(settings.history);
      const instructions = [system(visit), ...inHistory.map(({ content }) => toText(content))];
      const loaded = await Promise.all(
        attach.flatMap(({ template, render }) => loadAttachments(job, template, render(visit))),
      );
      const attachments = loaded.filter((attachment) => typeof attachment !== "string");
      const texts = loaded.filter((attachment) => typeof attachment === "string");
      const text = [asked, ...texts].filter(Boolean).join("\n\n");
      return {
        text: [trimPrompt(job, text, settings.maxInputChars), guidance].filter(Boolean).join("\n\n"),
        ...(instructions.some(Boolean) && { system: instructions.filter(Boolean).join("\n\n") }),
        ...(attachments.length > 0 && { attachments }),
      };
    },
  });
}

const isSystem = ({ role }: JsonObject): boolean => role === "system";

function historyEntries({ visit }: Job, { history }: PromptSettings): readonly JsonObject[] {
  return history === undefined ? [] : (visit.frame.state.read(history) as JsonObject[]);
}

/** An exchange starts at a user's message, so trimming never leaves an answer without its question. */
function historyOf(job: Job, settings: PromptSettings): Message[] {
  const entries = historyEntries(job, settings);
  // Without a prompt, the history's last message is the question, and is kept besides.
  const wanted = (settings.keepLast ?? Infinity) + (settings.prompt === undefined ? 1 : 0);
  let from = entries.length;
  for (let exchanges = 0; from > 0 && exchanges < wanted; ) if (entries[--from]?.role === "user") exchanges++;
  return entries
    .slice(from)
    .filter((entry) => !isSystem(entry))
    .map(({ role, content }) => ({ role: role as "user" | "assistant", content: toText(content) }));
}

function residentHistory(
  { visit }: Job,
  settings: PromptSettings,
  model: string,
  system: string | undefined,
): Message[] {
  const writesHistory = settings.history !== undefined && "historyWrite" in settings && settings.historyWrite;
  // Its earlier visits are in `history` already if it writes there.
  if (!settings.resident || writesHistory || visit.node.index < 0) return [];
  const all = visit.frame.historyOf(visit.node).exchanges ?? [];
  const kept = all.slice(Math.max(0, all.length - (settings.keepLast ?? Infinity)));
  // Vendors sign reasoning together with all that came before it, and refuse it after any change there.
  const isUnchanged =
    kept.length === all.length &&
    settings.history === undefined &&
    kept.every((records) => records.get("prompt", "0")?.system === system);
  return kept.flatMap((records) => transcript(records, "", isUnchanged ? model : undefined));
}
