import type { Media, Plan } from "@graph/runtime";
import { GraphError } from "@graph/spec/errors";
import type { JsonObject } from "@graph/spec/json";
import { isMediaSchema, mediaIn } from "@graph/spec/plan";
import type { ChatFile } from "./files.ts";

interface MediaField {
  name: string;
  isList: boolean;
  isRequired: boolean;
}

/** By the first half of a media type, the names of the fields that are meant for it. */
const MEANT = new Map([
  ["audio", /audio|voice|speech|sound|recording/i],
  ["image", /image|photo|picture|screenshot/i],
  ["video", /video|movie/i],
]);

/** The fields of the input that take a message's files, the required ones first. */
export function mediaFieldsOf({ input: { properties = {}, required = [] } }: Plan): MediaField[] {
  const fields = Object.entries(properties).flatMap(([name, schema]) => {
    const isList = isMediaSchema(schema.items);
    const isRequired = required.includes(name) && schema.default === undefined;
    return isList || isMediaSchema(schema) ? { name, isList, isRequired } : [];
  });
  return fields.sort((a, b) => Number(b.isRequired) - Number(a.isRequired));
}

export const takesMedia = (plan: Plan): boolean => mediaFieldsOf(plan).length > 0;

/** The runtime reads a file's name from its URL. */
function urlOf({ url, filename }: ChatFile): string {
  if (!url.startsWith("data:"))
    throw new GraphError(
      "invalid-input",
      "This graph takes a file only as a data: URL. No address is fetched.",
    );
  if (!filename) return url;
  return url.replace(
    /^data:[^;,]*/,
    (start) => `${start};name=${encodeURIComponent(filename.replace(/\p{Cs}/gu, ""))}`,
  );
}

/** Each file goes to a field that is named for its kind, or else to the first that has room. */
export function fillMediaFields(fields: readonly MediaField[], files: readonly ChatFile[]): JsonObject {
  const taken = new Map(fields.map((field) => [field, [] as string[]]));
  const place = (file: ChatFile, fits: (field: MediaField) => boolean): boolean => {
    const open = fields.filter((field) => fits(field) && (field.isList || taken.get(field)?.length === 0));
    const field = open.find(({ isList, isRequired }) => isRequired && !isList) ?? open[0];
    if (field) taken.get(field)?.push(urlOf(file));
    return field !== undefined;
  };
  const others = files.filter((file) => {
    const names = MEANT.get(file.mediaType?.split("/")[0] ?? "");
    return !place(file, ({ name }) => names?.test(name) === true);
  });
  for (const file of others)
    if (!place(file, () => true))
      throw new GraphError(
        "invalid-input",
        `The message has ${files.length} files, and the graph takes ${fields.length}. Send fewer.`,
      );
  return Object.fromEntries(
    [...taken].flatMap(([{ name, isList, isRequired }, urls]) => {
      if (urls.length === 0 && isRequired && !isList)
        throw new GraphError(
          "invalid-input",
          `The graph needs a file for "${name}". Send one with the message.`,
        );
      return urls.length === 0 && !isRequired ? [] : [[name, isList ? urls : (urls[0] as string)]];
    }),
  );
}

/** The files that a run was given in those fields. */
export const mediaGiven = (plan: Plan, input: JsonObject): Media[] =>
  mediaIn(mediaFieldsOf(plan).map(({ name }) => input[name] ?? null));
