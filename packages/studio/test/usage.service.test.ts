import { createRuntime, type Lease, memoryStore, type Store } from "@graph/runtime";
import { expect, test } from "vitest";
import { openStudio } from "./harness.ts";

const dayBefore = (days: number): string =>
  new Date(Date.now() - days * 86_400_000).toISOString().slice(0, 10);

/** One call on each of the last `days` days. */
async function spend(store: Store, namespace: string, days: number, cost: number | null): Promise<void> {
  const graph = { graph: 1, name: "support", input: {}, nodes: { done: { type: "output" } } };
  const { id } = await createRuntime({ store }).run(graph, {}, { namespace });
  const lease = (await store.acquire(id)) as Lease;
  const usage = Array.from({ length: days }, (_, ago) => ({
    ...{ day: dayBefore(ago), model: cost === null ? "local/small" : "vendor/large", calls: 1 },
    ...{ unpricedCalls: Number(cost === null), inputTokens: 900, outputTokens: 100, cost: cost ?? 0 },
  }));
  await store.append(lease, (await store.events(id)).length, [], { usage });
  await store.remove(lease);
}

test("the usage page charts a day and a year of 200 namespaces, and never shows unpriced calls as free", async () => {
  const store = memoryStore();
  const { page, checkAccessibility } = await openStudio({ store });
  const press = (name: string) => page.getByRole("button", { name, exact: true }).click();
  const chart = page.getByRole("slider");
  const reading = () => chart.getAttribute("aria-valuetext");
  await page.getByRole("link", { name: "Usage" }).click();
  await page.getByText("No usage in this period").waitFor();

  await spend(store, "<b>local</b>", 1, null);
  await press("Today");
  await expect.poll(reading).toBe(`${dayBefore(0)}: 1,000 tokens`);
  expect(await page.getByRole("row", { name: "Total" }).innerText()).toContain("no price");
  await checkAccessibility();

  for (let at = 1; at < 200; at++) await spend(store, `customer-${at}`, at < 4 ? 365 : at, at < 4 ? 1 : 0.01);
  await press("Namespace");
  await press("Year");
  await expect.poll(reading).toBe(`${dayBefore(0)}: $4.96 + 1 unpriced`);
  await chart.press("Home");
  await chart.press("ArrowRight");
  expect(await reading()).toBe(`${dayBefore(363)}: $3.00`);
  expect(await page.getByRole("rowheader").allInnerTexts()).toSatisfy(
    (names: string[]) => names.length === 201 && names[1] === "customer-1" && names[200] === "<b>local</b>",
  );
  // The first series is $1 a day, on an axis of $6.
  const heightOf = async (selector: string) => Number((await page.locator(selector).boundingBox())?.height);
  expect((await heightOf("path.usage-series-0")) / (await heightOf(".usage-plot"))).toBeCloseTo(1 / 6, 2);

  await page.setViewportSize({ width: 390, height: 800 });
  const overflow =
    "[document.body, document.querySelector('.usage')].map((e) => e.scrollWidth - e.clientWidth)";
  expect(await page.evaluate(overflow)).toEqual([0, 0]);
  await press("Model");
  await page.getByRole("rowheader", { name: "vendor/large" }).waitFor();
  await checkAccessibility();
});
