import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { evaluate, readEvaluation } from "@graph/evals/internal";
import { expect, test } from "vitest";
import { graphOf, rowsOf, vendor } from "../../evals/test/vendor.ts";
import { openStudio } from "./harness.ts";

const MARKUP = "<img src=x> **bold**";
const GRAPH = graphOf('nodes: { echo: { type: agent, prompt: "{{ input.text }}", max_tokens: 50 } }');
const FILES = {
  "it.graph.yaml": GRAPH,
  "rows.csv": ["text", ...rowsOf(58), MARKUP, "refused"].join("\n"),
  "it.eval.yaml": `eval: 1
data: rows.csv
scores: { same: { if: output == row.text }, any: { if: output != null } }
variants: { now: {}, cheap: { model: small } }
require: { same: 0.9 }`,
};

/** The small model is wrong on rows that end in 7 and on the markup, and fails on the last row. */
async function evaluateIn(dir: string): Promise<void> {
  const { provider } = vendor(({ prompt, model }) => {
    if (model === "small" && prompt === "refused") throw new Error("Refused");
    return model === "small" && /7$|img/.test(prompt) ? `${prompt}?` : prompt;
  });
  const options = { providers: [provider], folder: join(dir, ".graph", "evaluations") };
  await evaluate(await readEvaluation(join(dir, "it.eval.yaml")), options);
}

const OVERFLOW =
  "[...document.querySelectorAll('body, .page-scroll, .rail, dialog')].filter((e) => e.scrollWidth > e.clientWidth).length";

test("an evaluation is listed, its variants are compared row by row, and a row's run can only be read", async () => {
  const { page, dir, checkAccessibility } = await openStudio({ files: FILES });
  const press = (name: string) => page.getByRole("button", { name, exact: true }).click();
  const rows = page.getByRole("region", { name: "Rows" }).getByRole("listitem");
  const titles = async () =>
    (await rows.getByRole("heading").allInnerTexts()).map((text) => text.replace(/\s+/g, " "));
  await page.getByRole("link", { name: "Evals" }).click();
  await page.getByText("No evaluations yet").waitFor();
  await checkAccessibility();

  await evaluateIn(dir);
  await evaluateIn(dir);
  const listed = page.getByRole("list", { name: "Evaluations" }).getByRole("link");
  await expect.poll(() => listed.filter({ hasText: "Ended" }).count(), { timeout: 20_000 }).toBe(2);
  await listed.first().click();
  expect(await page.getByRole("region", { name: "Variant cheap" }).innerText()).toMatch(
    /1 failed.*86\.7%\s+7\d\.\d% to 9\d\.\d%\s+Worse\s+−13\.3 points.*Below the required 90\.0%.*Within noise.*59 more from the cache/s,
  );
  await expect.poll(async () => (await titles()).slice(0, 2)).toEqual(["Row 60 Worse", "Row 8 Worse"]);
  expect(await rows.count()).toBe(25);
  await checkAccessibility();
  await press("Next");
  await page.getByText("Page 2 of 3").waitFor();
  await press("Next");
  await expect.poll(() => rows.count()).toBe(10);

  await press("Worse 8");
  await expect.poll(() => rows.count()).toBe(8);
  expect(await rows.last().innerText()).toContain(`${MARKUP}?`);
  expect(await rows.locator("img, strong").count()).toBe(0);
  await page.getByLabel("Score").selectOption("any");
  await expect.poll(titles).toEqual(["Row 60 Worse"]);

  await page.getByRole("link", { name: "Open run of cheap" }).click();
  await page.getByText("Failed at echo").waitFor();
  await page.locator(".timeline").getByRole("button", { name: /echo/ }).first().click();
  await page.getByRole("region", { name: "Node details" }).waitFor();
  expect(await page.getByRole("button", { name: /Resume|Fork|Cancel/ }).count()).toBe(0);
  await checkAccessibility();
  await page.getByRole("link", { name: "Evaluation", exact: true }).click();
  await expect.poll(titles).toEqual(["Row 60 Worse"]);

  await page.setViewportSize({ width: 390, height: 800 });
  expect(await page.evaluate(OVERFLOW)).toBe(0);
  await page.getByRole("link", { name: "Open run of now" }).click();
  await page.getByText("1 call came from the cache").waitFor();
});

test("Design shows what runs take beside the worst case, and marks it once the file is edited", async () => {
  const { page, dir, url, checkAccessibility } = await openStudio({ files: FILES });
  await evaluateIn(dir);
  await page.goto(`${url}#/graphs/it.graph.yaml/design`);
  await page.getByText("Worst case").waitFor();
  const line = page.getByRole("button", { name: /^Typical, in 60 runs: 1 model call.*\$0\.0100/ });
  await line.waitFor();
  await line.click();
  expect(await page.getByRole("dialog").innerText()).toMatch(
    /all from evaluations.*95th percentile.*echo\s+\$0\.0100.*max_cost: 0\.063/s,
  );
  await checkAccessibility();
  await page.setViewportSize({ width: 390, height: 800 });
  expect(await page.evaluate(OVERFLOW)).toBe(0);
  await page.getByRole("button", { name: "Close" }).click();

  writeFileSync(join(dir, "it.graph.yaml"), GRAPH.replace("model: big }", "model: small }"));
  await page.evaluate("dispatchEvent(new Event('focus'))");
  await page.getByRole("button", { name: /^Before it was edited/ }).waitFor();
});
