// Edits a graph of 200 nodes in Studio, in Chromium, and times how soon the page answers.
import { equal } from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { tsImport } from "tsx/esm/api";
import { startStudio } from "../scripts/lib/studio.js";
import { duration, printHead, printRow, summarize } from "./lib/tables.mjs";

const NODES = 200;
const TIMES = 9;
const TYPED = " Keep it short, and give the source of each claim.";

/** Blocks of five: a split, two branches, a join, and a gate that loops back. */
function graphText() {
  const lines = ["graph: 1", "defaults: { model: anthropic/claude-haiku-4-5, max_tokens: 200 }", "nodes:"];
  const agent = (id, next) =>
    lines.push(`  ${id}:`, "    type: agent", `    prompt: Write part ${id}.`, `    next: ${next}`);
  for (let at = 0; at < NODES / 5; at++) {
    agent(`split${at}`, `[left${at}, right${at}]`);
    agent(`left${at}`, `join${at}`);
    agent(`right${at}`, `join${at}`);
    agent(`join${at}`, `check${at}`);
    const on = at + 1 < NODES / 5 ? `split${at + 1}` : "[]";
    lines.push(`  check${at}:`, "    type: gate", "    prompt: Is it good?", "    on_exhausted: good");
    lines.push(`    next: { good: ${on}, weak: split${at} }`);
  }
  return `${lines.join("\n")}\n`;
}

/** In the page: the time from each input until the frame that follows it has been drawn. */
function listen() {
  globalThis.delays = [];
  const time = ({ timeStamp }) =>
    requestAnimationFrame(() => setTimeout(() => globalThis.delays.push(performance.now() - timeStamp)));
  for (const type of ["keydown", "click", "wheel"]) addEventListener(type, time, { capture: true });
}

async function edit(page, { url, signInUrl }) {
  const cards = (count) =>
    page.waitForFunction((count) => document.querySelectorAll(".canvas-card").length === count, count);
  const button = (name) => page.locator(`button[aria-label="${name}"]`);
  async function measure(title, times, act) {
    await page.waitForTimeout(1000);
    await page.evaluate(() => globalThis.delays.splice(0));
    for (let at = 0; at < times; at++) await act(at);
    await page.waitForTimeout(1000);
    const delays = await page.evaluate(() => globalThis.delays);
    printRow(title, duration(summarize(delays).median), duration(Math.max(...delays)));
  }
  /** Slow enough that the page applies the text between words. */
  const type = async (at) => {
    await page.keyboard.press(TYPED[at]);
    await page.waitForTimeout(TYPED[at] === " " ? 300 : 90);
  };
  const slowly = (act) => (at) => act(at).then(() => page.waitForTimeout(400));

  await page.goto(signInUrl);
  await page.getByText("large.graph.yaml").waitFor();
  // The page is loaded afresh for the timing, and the tab stays signed in.
  await page.goto("about:blank");
  await page.addInitScript(listen);
  await page.goto(`${url}#/graphs/large.graph.yaml/design`);
  await cards(NODES);
  await page.locator(".design-worst").waitFor();
  const opened = await page.evaluate(() => performance.now());
  printHead(`Editing ${NODES} nodes, from input to frame`, "Median", "Slowest");
  printRow("Load the page, draw and check the graph, once", duration(opened), "");

  const select = (at) => page.locator(`[data-node="${at % 2 ? "join0" : "split0"}"]`).click();
  await measure("Select a node", TIMES, slowly(select));
  await page.locator(".design-inspector textarea").first().press("End");
  await measure("A key in a form", TYPED.length, type);
  await page.locator(".cm-line", { hasText: "Write part left0." }).click();
  await page.keyboard.press("End");
  await measure("A key in the source", TYPED.length, type);
  await page.locator('[data-node="split0"]').hover();
  await measure("Scroll the canvas", 30, () => page.mouse.wheel(0, 120));
  const add = (at) =>
    page
      .locator(".design-palette button")
      .first()
      .click()
      .then(() => cards(NODES + at + 1));
  await measure("Add a node, with a new layout", TIMES, slowly(add));
  const undo = (at) =>
    button("Undo")
      .click()
      .then(() => cards(NODES + TIMES - at - 1));
  await measure("Undo that", TIMES, slowly(undo));
  await page.keyboard.press("ControlOrMeta+s");
  await page.locator(".design-toolbar").getByText("Saved", { exact: true }).waitFor();
}

export async function measureDesigner() {
  const { launchChromium } = await tsImport("../packages/studio/test/browser.ts", import.meta.url);
  let browser;
  try {
    browser = await launchChromium();
  } catch (error) {
    return console.log(`\nThe designer was not measured. ${error.message}`);
  }
  const dir = mkdtempSync(join(tmpdir(), "graph-bench-"));
  const file = join(dir, "large.graph.yaml");
  writeFileSync(file, graphText());
  const studio = await startStudio(dir);
  try {
    await edit(await browser.newPage({ viewport: { width: 1440, height: 900 } }), studio);
    // No key was lost, and nothing else has changed.
    equal(readFileSync(file, "utf8"), graphText().replace(/part (split|left)0\./g, `$&${TYPED}`));
  } finally {
    await Promise.all([browser.close(), studio.stop()]);
    rmSync(dir, { recursive: true, force: true });
  }
}
