import { GraphError } from "@graph/spec/errors";
import { isMediaId, type Media, PLACEHOLDER_MEDIA } from "@graph/spec/plan";
import type { Attachment, Message } from "../extensions/provider.ts";
import type { Job } from "../jobs/job.ts";
import { attachmentOf } from "../models/history/parts.ts";
import { type Facts, MOST_MEDIA_BYTES } from "./content.ts";
import { withStore } from "./of-job.ts";
import { factsIn, notStored, placesOf } from "./storing.ts";

// A journal and a history hold attached media as an attachment whose `url` is its id. A request gets the bytes.

/** As for a file that is attached by its path. */
const LARGEST_ATTACHED = 20 * 2 ** 20;
/** Of earlier turns, in one request. With base64 this is as much as a history keeps of other attachments. */
const MOST_EARLIER = 9_000_000;
const FILES_REMEMBERED = 8;

const isText = (mediaType: string): boolean =>
  /^text\/|^application\/(json|xml|yaml)$|\+xml$/.test(mediaType);
const idOf = (attachment: Attachment): string | undefined =>
  "url" in attachment && isMediaId(attachment.url) ? attachment.url : undefined;

function factsOf(job: Job, ids: string[]): Promise<Map<string, Facts>> {
  return withStore(job, async (store, namespace) => {
    const found = new Map<string, Facts>([[PLACEHOLDER_MEDIA.id, PLACEHOLDER_MEDIA]]);
    for (const place of placesOf(namespace)) {
      const missing = ids.filter((id) => !found.has(id));
      for (const [id, facts] of await factsIn(store, place, missing)) found.set(id, facts);
    }
    return found;
  });
}

async function textOf(job: Job, id: string, name: string | undefined): Promise<string> {
  const text = (await (await job.media.get(id)).text()).replace(/\r\n/g, "\n");
  return name === undefined ? text : `## ${name}\n\n${text}`;
}

/** What `attach` makes of media values. A text file comes back as text for the prompt. */
export async function attachMedia(job: Job, all: readonly Media[]): Promise<(Attachment | string)[]> {
  const stored = await factsOf(
    job,
    all.map(({ id }) => id),
  );
  let total = 0;
  const attached = [];
  for (const { id, name } of all) {
    const facts = stored.get(id);
    if (!facts) throw new GraphError("unknown-media", notStored(id));
    total += facts.size;
    if (facts.size > LARGEST_ATTACHED || total > MOST_MEDIA_BYTES)
      throw new GraphError(
        "too-large",
        `"${name}" cannot be attached: a prompt takes files of 20 MiB each, and 100 MiB in all. Make them smaller, or use a map.`,
      );
    attached.push(
      isText(facts.mediaType) ? await textOf(job, id, name) : attachmentOf({ ...facts, id, name }),
    );
  }
  return attached;
}

function base64Of(bytes: Uint8Array): string {
  const pieces = [];
  // A multiple of three, so that no piece but the last is padded.
  for (let at = 0; at < bytes.length; at += 24_576)
    pieces.push(btoa(Reflect.apply(String.fromCharCode, null, bytes.subarray(at, at + 24_576))));
  return pieces.join("");
}

/** A conversation sends its files again with each turn, and its visits share one copy. */
class SentFiles {
  /** The least recently used first. */
  readonly #latest = new Map<string, Attachment>();

  async read(job: Job, id: string, name: string | undefined): Promise<Attachment> {
    const key = `${id} ${name}`;
    let attachment = this.#latest.get(key);
    if (!attachment) {
      const file = await job.media.get(id);
      const data = base64Of(new Uint8Array(await file.arrayBuffer()));
      attachment = { mediaType: file.type, ...(name !== undefined && { name }), data };
    }
    this.#latest.delete(key);
    this.#latest.set(key, attachment);
    if (this.#latest.size > FILES_REMEMBERED) this.#latest.delete(this.#latest.keys().next().value as string);
    return attachment;
  }

  async close(): Promise<void> {
    this.#latest.clear();
  }
}

const idsIn = (message: Message): string[] =>
  message.role === "assistant" ? [] : (message.attachments ?? []).flatMap((each) => idOf(each) ?? []);

/** One that is lost or has no room becomes a note, since it would otherwise fail every later turn of its thread. */
export async function withBytes(job: Job, messages: readonly Message[]): Promise<Message[]> {
  const stored = await factsOf(job, messages.flatMap(idsIn));
  const latest = messages.findLastIndex((message) => message.role === "user" && idsIn(message).length > 0);
  const sent = [...messages];
  let room = MOST_MEDIA_BYTES;
  for (let at = messages.length - 1; at >= 0; at--) {
    const message = messages[at] as Message;
    if (at === latest - 1) room = Math.min(room, MOST_EARLIER);
    if (message.role === "assistant" || idsIn(message).length === 0) continue;
    const { attachments: given = [], ...rest } = message;
    const [texts, attachments] = [[message.content], [] as Attachment[]];
    for (const attachment of given) {
      const [id, { name }] = [idOf(attachment), attachment];
      const facts = stored.get(id ?? "");
      if (id === undefined) attachments.push(attachment);
      else if (!facts || facts.size > Math.min(room, LARGEST_ATTACHED)) {
        const note = `${name ?? attachment.mediaType} is left out${facts ? " to save room" : ", since it is not stored"}.`;
        if (!facts || at >= latest)
          job.warn("media-left-out", `In a request of "${job.visit.path}", ${note}`);
        texts.push(`[${note}]`);
      } else {
        room -= facts.size;
        if (isText(facts.mediaType)) texts.push(await textOf(job, id, name));
        else attachments.push(await job.services.use(SentFiles).read(job, id, name));
      }
    }
    const content = texts.filter(Boolean).join("\n\n");
    sent[at] = { ...rest, content, ...(attachments.length > 0 && { attachments }) };
  }
  return sent;
}
