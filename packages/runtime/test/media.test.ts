import { assertOk, createRuntime } from "@graph/runtime";
import { expect, test } from "vitest";
import { graph } from "./support.ts";

const PNG = "\x89PNG\r\n\x1a\n";
const bytesOf = (text) => Buffer.from(text, "latin1");
const picture = (content = "cat", name = "cat.png") => new File([bytesOf(PNG + content)], name);
const textOf = async (blob) => Buffer.from(await blob.arrayBuffer()).toString("latin1");
const unknown = { code: "unknown-media" };

const echo = graph(
  { echo: { type: "transform", value: "{{ input.photo }}" } },
  { input: { photo: "media" } },
);

test("a file goes in as a Blob, a data: URL or a stored value, and code reads it and makes another", async () => {
  const runtime = createRuntime({
    handlers: {
      reverse: async (_, { input, media }) => {
        const bytes = new Uint8Array(await (await media.get(input.photo)).arrayBuffer());
        return media.put(new Blob([bytes.slice(8).reverse()]), { name: "back.txt" });
      },
    },
  });
  const reverse = graph({ reverse: { type: "code" } }, { input: { photo: "media" } });
  const url = `data:image/png;base64,${btoa(`${PNG}cat`)}`;
  const stored = await runtime.media.put(picture());
  expect(stored).toEqual({ id: expect.any(String), mediaType: "image/png", name: "cat.png", size: 11 });
  for (const photo of [picture(), url, stored]) {
    for (const input of [photo, { photo }]) {
      const result = await runtime.run(reverse, input);
      assertOk(result);
      expect(result.output).toMatchObject({ mediaType: "text/plain", name: "back.txt", size: 3 });
      expect(await textOf(await runtime.media.get(result.output))).toBe("tac");
      const [start] = await runtime.events(result.id);
      expect(start.input.photo.id).toBe(stored.id);
    }
  }
});

test("the bytes go with the last run that has them", async () => {
  const runtime = createRuntime();
  const { output } = await runtime.run(echo, picture());
  await runtime.run(
    graph({ keep: { type: "transform", value: "1" } }, { name: "other", input: { any: "any" } }),
    {
      any: [output],
    },
  );
  await runtime.prune({ graph: "test" });
  expect(await textOf(await runtime.media.get(output.id))).toBe(`${PNG}cat`);
  await runtime.prune();
  await expect(runtime.media.get(output)).rejects.toMatchObject(unknown);
});
