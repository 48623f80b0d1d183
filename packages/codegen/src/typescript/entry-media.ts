import { featuresOf, nodePaths, type Plan } from "@graph/spec/plan";

/** Whether a schema anywhere in it has media, or a node makes some. In a text of the plan, the quotes are escaped. */
export const usesMedia = (plan: Plan): boolean =>
  JSON.stringify(plan).includes('"format":"media"') ||
  [...nodePaths(plan).keys()].some((node) => featuresOf(node).mediaWork);

/** What `main.ts` has for a graph with media. Its store is in memory, so files that it did not write would be lost. */
export const MEDIA_HELPERS = `
type Schema = Plan["input"];

const isFields = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null;

/** Reads the file for each path in a media field. */
function withFiles(schema: Schema | undefined, given: unknown): unknown {
  if (!schema) return given;
  if (typeof given === "string") {
    if (schema.items?.format === "media") return [withFiles(schema.items, given)];
    const isPath = schema.format === "media" && !/^data:/i.test(given);
    return isPath ? new File([readFileSync(given)], basename(given)) : given;
  }
  if (Array.isArray(given)) return given.map((item) => withFiles(schema.items, item));
  if (!isFields(given)) return given;
  const fields = Object.entries(given).map(([key, each]) => [key, withFiles(schema.properties?.[key], each)]);
  return Object.fromEntries(fields);
}

/** As \`read\`, for fields that may take files. */
function readFields(schema: Schema | undefined, text: string): ReturnType<typeof read> {
  const given = read(text);
  if (typeof given !== "string") return withFiles(schema, given);
  const [only = "", another] = schema?.required?.length ? schema.required : Object.keys(schema?.properties ?? {});
  return another === undefined ? withFiles(schema?.properties?.[only], given) : given;
}

/** A name starts with a part of the content's hash, so no other file is replaced. */
async function writeMedia(runtime: Runtime, value: unknown, dir: string): Promise<void> {
  if (!isFields(value)) return;
  const hash = /^media_([0-9a-f]{12})[0-9a-f]{20}$/.exec(String(value["id"]))?.[1];
  if (hash === undefined || !("mediaType" in value)) {
    for (const part of Object.values(value)) await writeMedia(runtime, part, dir);
    return;
  }
  const file = await runtime.media.get(value as Media);
  const path = join(dir, \`\${hash}-\${basename(file.name)}\`);
  mkdirSync(dir, { recursive: true });
  writeFileSync(path, new Uint8Array(await file.arrayBuffer()));
  note(\`Wrote \${path}\`);
}
`;
