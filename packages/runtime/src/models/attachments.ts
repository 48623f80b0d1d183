import { GraphError } from "@graph/spec/errors";
import { type Json, toText } from "@graph/spec/json";
import { isMedia, isMediaId, namesMedia } from "@graph/spec/plan";
import type { Attachment, Message } from "../extensions/provider.ts";
import type { Job } from "../jobs/job.ts";
import type { Services } from "../jobs/services.ts";
import type { Platform } from "../platform/platform.ts";
import { readContent } from "./history/parts.ts";
import { mediaTypeAt, mediaTypeOf } from "./media-types.ts";

const FILES_REMEMBERED = 8;

const nameOf = (path: string): string => path.split(/[/\\]/).at(-1) ?? path;

/** A path that the graph spells out is beside the graph. One that a placeholder begins is the caller's, in the working folder. */
export function resolvePath(job: Job, template: string, path: string): string {
  const { services, visit } = job;
  return template.startsWith("{{")
    ? services.extensions.platform.resolve(services.run.start.cwd ?? ".", path)
    : services.resolve(visit.frame.graph.plan.dir, path);
}

/** What one entry of `attach` gave: a reference, a list of them, or nothing. A text file comes back as text for the prompt. */
export async function loadAttachments(
  job: Job,
  template: string,
  rendered: Json,
): Promise<(Attachment | string)[]> {
  const references = [rendered].flat().filter((reference) => isMedia(reference) || toText(reference) !== "");
  const media = references.filter(isMedia);
  // Servers rely on this, so it must not rest on the checks of each way in which a value can be written.
  if (media.length < references.length && namesMedia(job.visit.frame.graph.plan, template))
    throw new GraphError(
      "invalid-attachment",
      `${template} is to give media, and gave something else. Start a new run.`,
    );
  const attached =
    media.length > 0 ? await (await import("../media/for-models.ts")).attachMedia(job, media) : [];
  let next = 0;
  return Promise.all(
    references.map((each) =>
      isMedia(each) ? (attached[next++] as Attachment) : load(job, template, toText(each)),
    ),
  );
}

/** Whether it has an attachment whose bytes are in the store. */
export const refersToMedia = (message: Message): boolean =>
  message.role !== "assistant" &&
  message.attachments?.some((each) => "url" in each && isMediaId(each.url)) === true;

/** A placeholder's value may come from a model or a caller, and must not lead to `.env`, `~/.ssh` or a process's variables. */
function refuseHidden(job: Job, template: string, path: string): void {
  if (!template.includes("{{")) return;
  const partsOf = (text: string): string[] => text.split(/[/\\]/);
  // What the graph spells out is its author's choice, and so is the folder that the path starts from.
  const spelt = partsOf(template.replace(/\{\{.*?\}\}/gs, "*"));
  const [parts, base] = [partsOf(path), partsOf(resolvePath(job, template, "."))];
  const fork = parts.findIndex((part, at) => part !== base[at]);
  const hidden = parts.slice(fork).find((part) => part.startsWith(".") && !spelt.includes(part));
  if (hidden === undefined && !path.startsWith("/proc/")) return;
  throw new GraphError(
    "invalid-attachment",
    `"${path}" is hidden or belongs to the system, so a placeholder cannot name it. If it is meant, write "${hidden ?? path}" in "attach" itself.`,
  );
}

/** Whoever gave an untrusted run its input may choose a file only among those whose path the graph begins. */
function refuseChosen(job: Job, template: string, reference: string): void {
  if (!job.services.run.start.isUntrusted || !template.includes("{{")) return;
  const stepsUp = (text: string): number => text.split(/[/\\]/).filter((part) => part === "..").length;
  const spelt = template.slice(0, template.indexOf("{{"));
  if (spelt.trim() !== "" && reference.startsWith(spelt) && stepsUp(reference) <= stepsUp(spelt)) return;
  throw new GraphError(
    "unsupported-attachment",
    'This run cannot attach a file by a path that it was given. Send a data: URL or a web address. To offer a folder, begin "attach" with its name.',
  );
}

/** A file is read for each visit, since it may have changed. If it has not, the visits share one copy. */
class MediaFiles {
  readonly #platform: Platform;
  /** The least recently used first. */
  readonly #latest = new Map<string, Promise<string | undefined>>();

  constructor({ extensions }: Services) {
    this.#platform = extensions.platform;
  }

  read(path: string): Promise<string> {
    const reading = Promise.resolve(this.#latest.get(path)).then(async (known) => {
      const data = await this.#platform.readBase64(path);
      return data === known ? known : data;
    });
    this.#latest.delete(path);
    this.#latest.set(
      path,
      reading.catch(() => undefined),
    );
    if (this.#latest.size > FILES_REMEMBERED) this.#latest.delete(this.#latest.keys().next().value as string);
    return reading;
  }

  async close(): Promise<void> {
    this.#latest.clear();
  }
}

async function load(job: Job, template: string, reference: string): Promise<Attachment | string> {
  if (reference.startsWith("data:")) {
    const [header, mediaType] = /^data:([^;,]+)[^,]*;base64,/.exec(reference) ?? [];
    if (header && mediaType?.startsWith("text/"))
      return readContent([{ type: "file", url: reference }]).texts.join("");
    if (header && mediaType) return { mediaType, data: reference.slice(header.length) };
    throw new GraphError("invalid-attachment", 'A data: URL must be like "data:image/png;base64,…".');
  }
  if (/^https?:\/\//i.test(reference)) {
    if (URL.canParse(reference)) return { mediaType: mediaTypeAt(new URL(reference)), url: reference };
    throw new GraphError(
      "invalid-attachment",
      `"${reference}" is not a valid URL, so it cannot be attached.`,
    );
  }

  const { platform } = job.services.extensions;
  refuseChosen(job, template, reference);
  const path = resolvePath(job, template, reference);
  const mediaType = mediaTypeOf(path);
  if (mediaType)
    return { mediaType, name: nameOf(path), data: await job.services.use(MediaFiles).read(path) };
  refuseHidden(job, template, path);
  const text = await platform.readText(path);
  if (text === undefined) throw new GraphError("missing-file", `There is no file "${path}" to attach.`);
  return `## ${nameOf(path)}\n\n${text.replace(/\r\n/g, "\n")}`;
}
