import { readFileSync } from "node:fs";
import { createRuntime, memoryStore, type Provider } from "@graph/runtime";
import type { Locator } from "playwright-core";
import { expect, test } from "vitest";
import { openDesigner } from "./designing.ts";
import { openStudio } from "./harness.ts";

const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);
/** Two seconds of silence, in 8 bits at 8,000 Hz. */
const WAV = Buffer.concat([
  Buffer.from(
    "52494646a43e000057415645666d74201000000001000100401f0000401f00000100080064617461803e0000",
    "hex",
  ),
  Buffer.alloc(16_000, 128),
]);
const SCRIPT = "<script>localStorage.ran = 'yes'</script>";
const SVG = `<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30">${SCRIPT}</svg>`;
const file = (name: string, mimeType: string, content: Buffer | string) => ({
  name,
  mimeType,
  buffer: Buffer.from(content),
});

const REVIEW = {
  graph: 1,
  name: "review",
  input: { photo: "media", "papers?": ["media"] },
  state: { "kept?": "media" },
  nodes: {
    ask: {
      type: "human",
      prompt: "Describe {{ input.photo }}",
      form: { voice: "media" },
      set: { kept: "{{ result.voice }}" },
      next: "done",
    },
    done: { type: "output", value: { answer: "Thanks.", voice: "{{ results.ask.voice }}" } },
  },
};
const FILES = { "review.graph.json": JSON.stringify(REVIEW) };
const ROUTE = "#/graphs/review.graph.json/run";

const propertyOf = (element: Locator, name: string) => {
  // A file is fetched once it is in view.
  return expect.poll(
    () =>
      element.evaluate((each, key) => {
        each.scrollIntoView();
        return Reflect.get(each, key);
      }, name),
    { timeout: 20_000 },
  );
};

test("files are uploaded in a run's form and in an answer, and are shown, played and saved", async () => {
  const { page, checkAccessibility } = await openStudio({ files: FILES, route: ROUTE });
  const form = page.getByRole("form", { name: "New run" });
  const summary = page.getByRole("region", { name: "Run summary" });
  const start = () => form.getByRole("button", { name: "Start run" }).click();
  await start();
  await form.getByText("This is required.").waitFor();
  await form.getByLabel("photo", { exact: true }).setInputFiles(file("none.png", "image/png", ""));
  await form.getByText("none.png was not uploaded. It is empty.").waitFor();
  await form.getByLabel("photo", { exact: true }).setInputFiles(file("cat.png", "image/png", PNG));
  await form.getByRole("img", { name: "cat.png" }).waitFor();

  // A run must not start without a file that is still on its way.
  let release = (): void => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  await page.route("**/api/media?*", (route) => released.then(() => route.continue()));
  await form
    .getByLabel("papers")
    .setInputFiles([file("a.txt", "text/plain", "a"), file("<b>.html", "text/html", SCRIPT)]);
  await start();
  await form.getByText("This is still being uploaded.").waitFor();
  release();
  await form.getByRole("button", { name: "Remove a.txt" }).click();
  await page.reload();
  await propertyOf(form.getByRole("img", { name: "cat.png" }), "naturalWidth").toBe(1);
  await start();

  const card = summary.locator(".wait-card");
  await card.scrollIntoViewIfNeeded();
  await propertyOf(card.getByRole("img", { name: "cat.png" }), "naturalWidth").toBe(1);
  await card.getByLabel("voice").setInputFiles(file("me.wav", "audio/wav", WAV));
  await card.locator("audio").waitFor();
  await checkAccessibility();
  await card.getByRole("button", { name: "Continue" }).click();
  const entry = (title: string) =>
    page.locator(".entry", { has: page.getByRole("heading", { name: title, exact: true }) });
  await propertyOf(entry("Output").locator("audio"), "duration").toBe(2);
  expect(await entry("Input").locator(".media-name").allInnerTexts()).toEqual(["cat.png", "<b>.html"]);
  const saving = page.waitForEvent("download");
  await entry("Output").getByRole("button", { name: "Download me.wav" }).click();
  const saved = await saving;
  expect([saved.suggestedFilename(), readFileSync(await saved.path()).equals(WAV)]).toEqual(["me.wav", true]);

  await summary.getByText("State", { exact: true }).click();
  await propertyOf(summary.locator("details audio"), "duration").toBe(2);
  await page.getByRole("region", { name: "Timeline" }).getByRole("button", { name: /^done/ }).click();
  await propertyOf(entry("Result").locator("audio"), "duration").toBe(2);
  await page.setViewportSize({ width: 390, height: 800 });
  expect(await page.evaluate("document.body.scrollWidth - document.body.clientWidth")).toBe(0);
});

test("the Inbox shows and takes the files of another namespace, and no file runs as a page", async () => {
  const store = memoryStore();
  const runtime = createRuntime({ store });
  const input = { photo: new File([SVG], "logo.svg"), papers: [new File([SCRIPT], "page.html")] };
  const { id } = await runtime.run(REVIEW, input, { namespace: "acme" });
  const { page, url } = await openStudio({ store, token: false, route: "#/inbox" });
  const picture = page.getByRole("img", { name: "logo.svg" });
  await propertyOf(picture, "naturalWidth").toBe(40);
  // As "Open image in new tab" would load it.
  expect(await picture.getAttribute("src")).toMatch(/^data:/);
  await page.getByLabel("voice").setInputFiles(file("broken.wav", "audio/wav", "no sound"));
  await page.getByText("This browser cannot play it.").waitFor();
  await page.getByRole("button", { name: "Continue" }).click();
  await expect
    .poll(async () => (await runtime.get(id)).output)
    .toMatchObject({ voice: { name: "broken.wav" } });

  for (const each of [input.photo, ...input.papers]) {
    const address = `${url}api/media/${(await runtime.media.put(each)).id}`;
    const saving = page.waitForEvent("download");
    await expect(page.goto(address)).rejects.toThrow("Download is starting");
    await saving;
  }
  await page.goto(`${url}api/media/${(await runtime.media.put(new Blob([WAV]))).id}`);
  await propertyOf(page.locator("video"), "duration").toBe(2);
  expect(await page.evaluate("localStorage.ran")).toBeUndefined();
});

test("the designer's forms follow what a node makes, and its graph runs as a mock", async () => {
  const text =
    "graph: 1\ndefaults: { model: openai/chat }\ninput: { question: string }\nnodes:\n  hear: { type: transcribe }\n";
  // It only puts its name in the catalog.
  const providers = [{ apiVersion: 1, name: "openai", stream: () => expect.unreachable() } as Provider];
  const { page, user, url } = await openDesigner("voice.graph.yaml", text, { providers });
  const suggested = (label: string) =>
    user.field(label).evaluate((input) => [...Object(input).list.options].map(({ value }) => value));
  await user.field("Type of question").fill("media");
  await user.node("hear").click();
  expect(await suggested("Audio")).toContain("{{ input.question }}");
  await user.field("Audio").fill("{{ input.question }}");
  expect(await user.field("Model").getAttribute("placeholder")).toBeNull();

  await user.add("generate");
  await user.field("Size").waitFor();
  expect(await user.field("Voice").count()).toBe(0);
  await user.field("Make").selectOption("speech");
  await user.field("Voice").fill("alloy");
  expect(await user.field("Size").count()).toBe(0);
  expect(await suggested("Model")).toSatisfy(
    (names: string[]) => names.includes("openai/tts-1") && !names.includes("openai/whisper-1"),
  );
  await page.getByText("More settings").click();
  expect(await user.field("Format").innerText()).not.toContain("png");
  await user.field("Format").selectOption("wav");
  await user.wire("hear", "generate_1");
  await user.save();

  await page.goto(`${url}#/graphs/voice.graph.yaml/run`);
  await user.field("question").setInputFiles(file("me.wav", "audio/wav", WAV));
  await user.button("Remove me.wav").waitFor();
  await user.button("Mock").click();
  await user.button("Start run").click();
  await page.getByText("Output", { exact: true }).waitFor();
  await propertyOf(
    page.getByRole("region", { name: "Run summary" }).locator("audio").first(),
    "duration",
  ).toBeGreaterThan(0);
});

test("a prompt shows the media that it attached", async () => {
  const store = memoryStore();
  const look = { type: "agent", prompt: "What is it?", attach: "{{ input.photo }}" };
  const graph = { graph: 1, name: "look", input: { photo: "media" }, nodes: { look } };
  const { id } = await createRuntime({ store, mock: {} }).run(graph, new File([PNG], "cat.png"));
  const { page } = await openStudio({ store, route: `#/runs/${id}` });
  await page.getByRole("region", { name: "Timeline" }).getByRole("button", { name: /^look/ }).click();
  const prompt = page.locator(".entry", { has: page.getByRole("heading", { name: /^Prompt/ }) });
  await propertyOf(prompt.getByRole("img", { name: "cat.png" }), "naturalWidth").toBe(1);
});
