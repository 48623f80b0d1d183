import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { memoryStore, type RuntimeOptions } from "@graph/runtime";
import { graphServer } from "@graph/server";
import axe from "axe-core";
import type { Browser, Page } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { pageFolder } from "../src/index.ts";
import { launchChromium } from "./browser.ts";

const EXAMPLES = join(import.meta.dirname, "..", "..", "..", "examples");

let browser: Promise<Browser> | undefined;
afterAll(async () => (await browser)?.close());

export interface OpenPage {
  page: Page;
  /** Fails on a serious or critical finding, in the light theme or the dark. */
  checkAccessibility(): Promise<void>;
  /** Chromium logs each refused request. Any error that is not expected fails the test when it ends. */
  expectConsoleError(pattern: RegExp): void;
}

async function checkAccessibility(page: Page): Promise<void> {
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  const findings = await page.evaluate(`(async () => {
    const { dataset } = document.documentElement;
    const before = dataset.theme;
    const found = [];
    for (const theme of ["light", "dark"]) {
      dataset.theme = theme;
      // Only colours differ between the themes.
      const only = theme === "dark" ? { runOnly: ["color-contrast"] } : {};
      const { violations } = await axe.run({ resultTypes: ["violations"], ...only });
      for (const { id, impact, nodes } of violations)
        if (impact === "serious" || impact === "critical")
          found.push(...nodes.map((node) => [theme, id, node.html, node.failureSummary].join(": ")));
    }
    dataset.theme = before;
    return found;
  })()`);
  expect(findings).toEqual([]);
}

/** Opens `url` in a new Chromium profile, until the test ends. A request to any other origin fails the test. */
export async function openPage(url: string): Promise<OpenPage> {
  browser ??= launchChromium();
  const context = await (await browser).newContext({
    viewport: { width: 1360, height: 820 },
    reducedMotion: "reduce",
    ignoreHTTPSErrors: true,
  });
  context.setDefaultTimeout(20_000);
  const page = await context.newPage();
  const problems: string[] = [];
  const expected: RegExp[] = [];
  page.on(
    "console",
    (message) => message.type() === "error" && problems.push(`${message.text()} (${message.location().url})`),
  );
  page.on("pageerror", (error) => problems.push(error.stack ?? error.message));
  page.on(
    "request",
    (request) =>
      new URL(request.url()).origin === new URL(url).origin || problems.push(`Requested ${request.url()}`),
  );
  onTestFinished(async () => {
    const unexpected = problems.filter((problem) => !expected.some((pattern) => pattern.test(problem)));
    await context.close();
    expect(unexpected).toEqual([]);
  });
  await page.goto(url);
  return {
    page,
    checkAccessibility: () => checkAccessibility(page),
    expectConsoleError: (pattern) => void expected.push(pattern),
  };
}

export interface StudioOptions {
  /** Text by path. */
  files?: Record<string, string>;
  /** Folders of examples/, whose files are copied to the top of the folder. */
  examples?: string[];
  route?: string;
  /** Default: the one that the server makes. */
  token?: string | false;
  allowCode?: boolean;
  allowedHosts?: string[];
  providers?: RuntimeOptions["providers"];
  store?: RuntimeOptions["store"];
}

interface Served {
  dir: string;
  url: string;
  token?: string;
  signInUrl(): string;
}

/** A server on a new folder, until the test ends. */
export async function serveStudio({
  files = {},
  examples = [],
  token,
  allowCode,
  allowedHosts,
  providers,
  store = memoryStore(),
}: StudioOptions): Promise<Served> {
  if (!existsSync(join(pageFolder, "index.html")))
    throw new Error('The page is not built. Run "npm run build".');
  const dir = mkdtempSync(join(tmpdir(), "graph-studio-"));
  for (const name of examples) cpSync(join(EXAMPLES, name), dir, { recursive: true });
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text);
  }
  const server = await graphServer({
    dir,
    token,
    allowCode,
    allowedHosts,
    page: pageFolder,
    runtime: { store, providers },
  });
  onTestFinished(async () => {
    await server.close();
    rmSync(dir, { recursive: true, force: true });
  });
  return { dir, ...(await server.listen()) };
}

export async function openStudio(options: StudioOptions = {}): Promise<OpenPage & Served> {
  const served = await serveStudio(options);
  const opened = await openPage(served.signInUrl());
  if (options.route) await opened.page.goto(served.url + options.route);
  return { ...served, ...opened };
}
