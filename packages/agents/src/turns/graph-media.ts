import type { Json, Media, Plan } from "@graph/runtime";
import { inputOf, textBesideFiles } from "@graph/server/internal";
import { GraphError, messageOf } from "@graph/spec/errors";
import { mediaIn } from "@graph/spec/plan";
import { dataUrlOf, fileOf } from "../context/media.ts";

// How an agent's graph takes files, and gives them.

/** The input of a graph with `media` fields. The last message gets the files, which are paths or `data:` URLs. */
export async function inputWithMedia(
  plan: Plan,
  messages: Parameters<typeof inputOf>[1],
  references: readonly string[],
): Promise<Json> {
  const files = await Promise.all(
    references.map(async (reference) => {
      const file = await fileOf(reference).catch((error) =>
        Promise.reject(new GraphError("invalid-input", messageOf(error))),
      );
      return { url: await dataUrlOf(file), mediaType: file.type, filename: file.name };
    }),
  );
  return inputOf(
    plan,
    messages.map((message, at) => (at === messages.length - 1 ? { ...message, files } : message)),
  );
}

/** A run's output as a text and files. */
export const answerWithMedia = (output: Json): { text: string; media: Media[] } => ({
  text: textBesideFiles(output),
  media: [...new Map(mediaIn(output).map((each) => [each.id, each])).values()],
});
