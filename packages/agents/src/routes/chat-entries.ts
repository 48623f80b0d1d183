import type { Conversation, Entry } from "../context/entry.ts";
import { isAttachable, mediaTypeOf } from "../context/media.ts";
import { digest } from "../digest.ts";
import { BadInput } from "../models/media-model.ts";
import type { Routed, Router, Routing } from "./router.ts";

/** A chat with the texts of its recordings and pictures in their place. */
export async function routeChat(
  router: Router,
  conversation: Conversation,
  routing: Routing,
): Promise<Conversation> {
  const { scope, history, latest } = conversation;
  // A reference to a session's file has the hash of its content in it, and a `data:` URL has the content.
  const filesOf = ({ media = [] }: Entry): Routed[] =>
    media.flatMap((reference) =>
      router.jobFor(reference) ? { reference, hash: digest(reference), scope } : [],
    );
  const withTexts = (entry: Entry, texts: string[]): Entry[] => {
    if (texts.length === 0) return [entry];
    const media = entry.media?.filter((reference) => !router.jobFor(reference)) ?? [];
    const text = [...texts, entry.text].filter(Boolean).join("\n\n");
    return text === "" && media.length === 0 ? [] : [{ ...entry, text, media }];
  };

  const asked: Entry[] = [];
  for (const entry of latest) {
    const texts: string[] = [];
    for (const file of filesOf(entry)) texts.push(await router.read(file, routing));
    const routed = withTexts(entry, texts);
    if (routed.length === 0 && entry === latest.at(-1))
      throw new BadInput("invalid-input", "No speech was heard in the recording.");
    asked.push(...routed);
  }
  const files = history.map(filesOf);
  const texts = await router.readOld(files.flat(), routing);
  const earlier = history.flatMap((entry, at) => withTexts(entry, texts.splice(0, files[at]?.length)));
  return { ...conversation, history: earlier, latest: asked };
}

/** A voice note that no model can be sent would be answered as an empty message. */
export function refuseUnheard({ latest }: Conversation): void {
  const { text, media = [] } = latest.at(-1) as Entry;
  const types = media.map((reference) => mediaTypeOf(reference) ?? "");
  if (text === "" && types.length > 0 && types.every((type) => /^audio\//.test(type) && !isAttachable(type)))
    throw new BadInput(
      "invalid-input",
      'This agent cannot listen to that recording. Its owner can give it a transcriber, with "route: { audio: MODEL }".',
    );
}
