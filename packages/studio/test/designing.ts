import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Locator, Page } from "playwright-core";
import { openStudio, type StudioOptions } from "./harness.ts";

/** What a person does in the Design view. */
export class Designer {
  readonly page: Page;
  readonly file: string;

  constructor(page: Page, file: string) {
    this.page = page;
    this.file = file;
  }

  get onDisk(): string {
    return readFileSync(this.file, "utf8");
  }

  node = (id: string): Locator => this.page.locator(`[data-node="${id}"]`);
  edge = (from: string, to: string): Locator => this.page.locator(`[data-edge="${from}>${to}"]`);
  field = (label: string): Locator => this.page.getByLabel(label, { exact: true });
  button = (name: string): Locator => this.page.getByRole("button", { name, exact: true });
  sees = (text: string | RegExp): Promise<void> =>
    this.page.getByText(text, { exact: true }).first().waitFor();

  problem = (text: RegExp): Locator =>
    this.page.getByRole("region", { name: "Checks" }).getByRole("button", { name: text });
  isIn = (label: string): Promise<void> => this.field(label).and(this.page.locator(":focus")).waitFor();

  /** Edits the file in another program, and comes back to the page. */
  async changeOnDisk(change: (text: string) => string): Promise<void> {
    writeFileSync(this.file, change(this.onDisk));
    await this.page.evaluate('dispatchEvent(new Event("focus"))');
  }

  async add(kind: string): Promise<void> {
    await this.page.getByRole("region", { name: "Palette" }).getByRole("button", { name: kind }).click();
  }

  async name(label: string, name: string): Promise<void> {
    await this.field(label).fill(name);
    await this.field(label).press("Enter");
  }

  async wire(from: string, to: string, port = "out"): Promise<void> {
    await this.button("Show the whole graph").click();
    await this.node(from).hover();
    await this.node(from).locator(`.canvas-port.${port}`).dragTo(this.node(to), { steps: 4 });
    await this.edge(from, to).waitFor({ state: "attached" });
  }

  async save(): Promise<void> {
    await this.sees("Unsaved");
    await this.page.keyboard.press("ControlOrMeta+s");
    await this.sees("Saved");
  }
}

export async function openDesigner(
  path: string,
  text: string,
  options: StudioOptions = {},
): Promise<Awaited<ReturnType<typeof openStudio>> & { user: Designer }> {
  const route = `#/graphs/${encodeURIComponent(path)}/design`;
  const studio = await openStudio({ ...options, files: { ...options.files, [path]: text }, route });
  return { ...studio, user: new Designer(studio.page, join(studio.dir, path)) };
}
