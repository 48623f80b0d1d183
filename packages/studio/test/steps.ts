import type { Locator, Page } from "playwright-core";

export const button = (within: Page | Locator, name: string): Locator =>
  within.getByRole("button", { name, exact: true });

export const region = (page: Page, name: string): Locator => page.getByRole("region", { name, exact: true });

export const see = (within: Page | Locator, text: string | RegExp): Promise<void> =>
  within.getByText(text).first().waitFor();

export const seeStatus = (page: Page, status: string): Promise<void> =>
  see(page.getByRole("status", { name: "Run status" }), status);

export const node = (page: Page, id: string, status?: string): Locator =>
  page.locator(`[data-node="${id}"]${status ? `[data-status="${status}"]` : ""}`);

export async function startRun(page: Page, fields: Record<string, string>, mode?: string): Promise<void> {
  const form = page.getByRole("form", { name: "New run" });
  for (const [name, text] of Object.entries(fields)) await form.getByLabel(name).fill(text);
  if (mode) await button(form, mode).click();
  await button(form, "Start run").click();
}
