import type { Locator } from "playwright-core";

/** Waits until it can be pressed, and gives a function that clicks where it is now, whatever is there by then. */
export async function aimAt(control: Locator): Promise<() => Promise<void>> {
  await control.click({ trial: true });
  const box = await control.boundingBox();
  if (!box) throw new Error("The control is not on the page.");
  return () => control.page().mouse.click(box.x + box.width / 2, box.y + box.height / 2);
}

/**
 * Two clicks in one place. Each counts as a first click, as with a finger or a short double-click time. They carry their
 * own times, so the gap is the same on a busy machine.
 */
export async function clickTwice(control: Locator, gapMs: number): Promise<void> {
  await control.click({ trial: true });
  const box = await control.boundingBox();
  if (!box) throw new Error("The control is not on the page.");
  const browser = await control.page().context().newCDPSession(control.page());
  const where = {
    x: box.x + box.width / 2,
    y: box.y + box.height / 2,
    button: "left",
    clickCount: 1,
  } as const;
  const first = Date.now();
  for (const at of [first, first + gapMs]) {
    await new Promise((resolve) => setTimeout(resolve, at - Date.now()));
    for (const type of ["mousePressed", "mouseReleased"] as const)
      await browser.send("Input.dispatchMouseEvent", { type, ...where, timestamp: at / 1000 });
  }
}

/** The API of a served Studio, as another person would use it. */
export function apiOf({ url, token }: { url: string; token?: string }) {
  return async (path: string, body?: object) => {
    const response = await fetch(`${url}api/${path}`, {
      method: body ? "POST" : "GET",
      body: JSON.stringify(body),
      headers: { authorization: `Bearer ${token}` },
    });
    if (!response.ok) throw new Error(await response.text());
    // biome-ignore lint/suspicious/noExplicitAny: tests check its shape
    return response.json() as Promise<any>;
  };
}
