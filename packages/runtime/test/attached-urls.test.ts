import { run } from "@graph/runtime";
import { expect, test } from "vitest";
import { graph, onTestModel, provider } from "./support.ts";

const looking = graph({ it: { type: "agent", prompt: "Look.", attach: "{{ input.task }}" } }, onTestModel);

test.each([
  ["/paper.PDF?version=2", "application/pdf"],
  ["/pdf/1706.03762", "application/pdf"],
  ["/invoices/12/pdf/", "application/pdf"],
  ["/export?id=7&format=pdf", "application/pdf"],
  ["/o/7?response-content-type=application%2Fpdf", "application/pdf"],
  ["/o/7?disposition=attachment%3B%20filename%3D%22a.pdf%22", "application/pdf"],
  ["/download/7#.pdf", "application/pdf"],
  ["/pdf/cover.png", "image/png"],
  ["/pdf/cover#.jpg", "image/jpeg"],
  ["/thumbnail?of=a.pdf&format=png", "image/*"],
  ["/download/7", "image/*"],
])("the URL %s is attached as %s", async (path, mediaType) => {
  const model = provider(["ok"]);
  const url = `https://files.test${path}`;
  await run(looking, url, { providers: [model] });
  expect(model.requests[0].messages[0].attachments).toEqual([{ mediaType, url }]);
});

test("a URL that cannot be parsed is named", async () => {
  const { error } = await run(looking, "https://no host/", { providers: [provider(["ok"])] });
  expect(error).toMatchObject({ code: "invalid-attachment", message: expect.stringContaining("no host") });
});
