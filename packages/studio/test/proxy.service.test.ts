import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startNginx } from "../../../scripts/lib/servers.js";
import { openPage, serveStudio } from "./harness.ts";
import { HELD_GRAPH, heldProvider } from "./held-provider.ts";
import { button, region, see, seeStatus, startRun } from "./steps.ts";

async function behindNginx(target: string, host: string, scheme = "https"): Promise<URL> {
  const nginx = await startNginx({ target, host, isPlain: scheme === "http" });
  onTestFinished(async () => {
    await nginx.stop("SIGTERM");
    await nginx.remove();
  });
  return new URL(`${scheme}://studio.test:${nginx.port}/`);
}

test.each([
  ["https", "$host"],
  ["https", "$http_host"],
  ["https", ""],
  ["http", ""],
])(
  "behind nginx on another port, with %s and Host '%s', one signs in, saves and sees a run stream",
  async (scheme, host) => {
    const { provider, release } = heldProvider("One", " two");
    const { url, dir, signInUrl } = await serveStudio({
      files: { "a.graph.yaml": HELD_GRAPH },
      providers: [provider],
      allowedHosts: ["studio.test"],
    });
    const { href } = await behindNginx(url, host, scheme);
    const { page } = await openPage(signInUrl().replace(url, href));
    await page.getByRole("listitem").getByRole("heading").getByRole("link").click();
    await page.getByLabel("description", { exact: false }).first().fill("Through the proxy");
    const saved = page.waitForResponse((response) => response.request().method() === "PUT");
    await button(page, "Save").click();
    await saved;
    expect(readFileSync(join(dir, "a.graph.yaml"), "utf8")).toContain("Through the proxy");
    await page.getByRole("status").getByText("Saved", { exact: true }).waitFor();

    await page.getByRole("navigation", { name: "View" }).getByRole("link", { name: "Run" }).click();
    await startRun(page, { topic: "counting" });
    await see(region(page, "Run summary"), /^One$/);
    release();
    await seeStatus(page, "Succeeded");
  },
);

test.each(["$host", "$http_host", ""])(
  "without --allow-host, the page says what to do (Host '%s')",
  async (host) => {
    const proxy = await behindNginx((await serveStudio({})).url, host);
    const { page, expectConsoleError, checkAccessibility } = await openPage(proxy.href);
    expectConsoleError(/403/);
    await see(page, "--allow-host studio.test");
    await checkAccessibility();
  },
);
