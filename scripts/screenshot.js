// Makes docs/guides/studio.png and docs/guides/designer.png from the approval example and its mock. It needs Chromium.
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { tsImport } from "tsx/esm/api";
import { build } from "./lib/set-up.js";
import { startStudio } from "./lib/studio.js";
import { root } from "./lib/workspaces.js";

const COMPLAINT = "Order 1042 arrived broken. I paid $120 and want it back.";

async function photograph(browser, { url, signInUrl }) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 860 }, reducedMotion: "reduce" });
  const press = (name) => page.getByRole("button", { name, exact: true }).click();
  await page.goto(signInUrl);
  await page.goto(`${url}#/graphs/approval.graph.yaml/run`);
  await page.getByLabel("complaint").fill(COMPLAINT);
  // One run to its end, for the history, and one to its second question.
  for (const name of ["Start run", "approve", "send"]) await press(name);
  await page.getByRole("heading", { name: "Output" }).waitFor();
  for (const name of ["Start run", "approve"]) await press(name);
  await page.getByLabel("postscript").waitFor();
  await page.mouse.move(0, 0);
  await page.waitForTimeout(1000);
  await page.screenshot({ path: join(root, "docs", "guides", "studio.png") });

  await page.setViewportSize({ width: 1440, height: 810 });
  await page.getByRole("link", { name: "Design" }).click();
  await page.locator(".design-worst").waitFor();
  await page.locator(".canvas-card").nth(1).click();
  await page.waitForTimeout(1000);
  await page.screenshot({ path: join(root, "docs", "guides", "designer.png") });
}

build();
const { launchChromium } = await tsImport("../packages/studio/test/browser.ts", import.meta.url);
const browser = await launchChromium();
const dir = mkdtempSync(join(tmpdir(), "graph-screenshot-"));
cpSync(join(root, "examples", "approval"), dir, { recursive: true });
const studio = await startStudio(dir);
try {
  await photograph(browser, studio);
} finally {
  await Promise.all([browser.close(), studio.stop()]);
  rmSync(dir, { recursive: true, force: true });
}
