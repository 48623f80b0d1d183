import { sayMissed } from "./missed-click.ts";

/** Longer than a double click, and than it takes to stop a hand that is on its way. */
const SETTLE_MS = 600;
/** How far apart the two taps of a finger can land. */
const SLIP_PX = 32;

interface Place {
  box: DOMRect;
  /** The same for as long as nothing but scrolling moves the box. */
  layout: string;
}

/** Where a control is, unless it is hidden or behind a dialog. */
function placeOf(element: HTMLElement, dialogs: Element[]): Place | undefined {
  const box = element.getBoundingClientRect();
  if (box.width === 0 || (dialogs.length > 0 && !dialogs.some((each) => each.contains(element)))) return;
  let { x, y } = box;
  let extent = 0;
  for (let outer = element.parentElement; outer; outer = outer.parentElement) {
    x += outer.scrollLeft;
    y += outer.scrollTop;
    // A list that gets shorter scrolls by itself.
    if (outer.scrollHeight > outer.clientHeight) extent += outer.scrollHeight;
  }
  return { box, layout: [x, y, extent].map(Math.round).join() };
}

function holds({ left, right, top, bottom }: DOMRect, { x, y }: MouseEvent, margin = 0): boolean {
  return x >= left - margin && x <= right + margin && y >= top - margin && y <= bottom + margin;
}

const isRepeat = (click: MouseEvent, earlier: MouseEvent | undefined): boolean =>
  earlier !== undefined &&
  click.timeStamp - earlier.timeStamp < SETTLE_MS &&
  holds(new DOMRect(earlier.x, earlier.y), click, SLIP_PX);

/** The last two, latest first. */
let clicks: MouseEvent[] = [];
/** What the person did since the last frame. */
let cause: Event | undefined;

function noteCause(event: Event): void {
  if (event instanceof MouseEvent) clicks = [event, ...clicks.slice(0, 1)];
  cause = event;
  requestAnimationFrame(() =>
    setTimeout(() => {
      if (cause === event) cause = undefined;
    }),
  );
}
for (const type of ["click", "input"]) addEventListener(type, noteCause, true);

/** No surprise: they typed in the button's own form, or opened its dialog with a click that was nowhere near it. */
function isExpected(element: HTMLElement, before: Place | undefined, now: Place | undefined): boolean {
  if (cause instanceof MouseEvent)
    return Boolean(!before && now && element.closest("dialog") && !holds(now.box, cause, SLIP_PX));
  const form = element.closest("form, dialog, .card");
  return Boolean(before && now && cause?.target instanceof Node && form?.contains(cause.target));
}

const guards = new Set<PressGuard>();
let frame: number | undefined;

function lookAtAll(): void {
  if (frame !== undefined) cancelAnimationFrame(frame);
  frame = undefined;
  const dialogs = [...document.querySelectorAll("dialog[open]")];
  for (const guard of guards) guard.look(dialogs);
}

function lookSoon(): void {
  frame ??= requestAnimationFrame(lookAtAll);
}

new MutationObserver(lookSoon).observe(document, {
  subtree: true,
  childList: true,
  characterData: true,
  attributes: true,
});
for (const type of ["scroll", "resize", "input"]) addEventListener(type, lookSoon, true);

/**
 * Lets through only a press that was meant for its button. For a moment after the button has appeared, moved, got
 * other words or been pressed, and while its work lasts, it is `aria-disabled`. Unlike `disabled`, that keeps the focus.
 */
export class PressGuard {
  readonly #element: HTMLElement;
  readonly #listening = new AbortController();
  #place: Place | undefined;
  #words: string;
  /** Where it has just been, or nowhere if it was out of sight. */
  #left: { box?: DOMRect; until: number }[] = [];
  /** Until then it takes no press at all, from the keyboard either. */
  #restsUntil = 0;
  #isWorking = false;
  #beganTooSoon = false;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(element: HTMLElement) {
    this.#element = element;
    this.#words = this.#readWords();
    const { signal } = this.#listening;
    const begin = (event: MouseEvent): void => {
      this.#beganTooSoon = !this.#wasAimedAt(event);
    };
    const ignoreRepeat = (event: KeyboardEvent): void => {
      if (event.repeat && event.key === "Enter") event.preventDefault();
    };
    element.addEventListener("pointerdown", begin, { signal });
    element.addEventListener("keydown", ignoreRepeat, { signal });
    guards.add(this);
    this.#show();
    lookSoon();
  }

  release(): void {
    guards.delete(this);
    this.#listening.abort();
    clearTimeout(this.#timer);
    this.#element.removeAttribute("aria-disabled");
  }

  look(dialogs: Element[]): void {
    const [before, now, words] = [this.#place, placeOf(this.#element, dialogs), this.#readWords()];
    const until = performance.now() + SETTLE_MS;
    const hasMoved =
      before && now
        ? before.layout !== now.layout && (before.box.x !== now.box.x || before.box.y !== now.box.y)
        : before !== now;
    const isReworded = words !== this.#words;
    this.#place = now;
    this.#words = words;
    if (hasMoved && !isExpected(this.#element, before, now)) this.#left.push({ box: before?.box, until });
    if (isReworded) this.#restsUntil = until;
    if (hasMoved || isReworded) this.#show();
  }

  /** Does `act` if the click counts. If that gives a promise, no other click counts until it settles. */
  press(click: MouseEvent, act: () => unknown): void {
    // A key's click has a count of 0, and goes to the focus wherever the button is.
    const isAimed =
      click.detail === 0
        ? click.timeStamp >= this.#restsUntil
        : click.detail === 1 && !this.#beganTooSoon && this.#wasAimedAt(click);
    if (!isAimed || this.#isWorking) {
      click.preventDefault();
      if (click.detail <= 1 && !this.#isWorking && !isRepeat(click, clicks[1])) sayMissed();
      return;
    }
    sayMissed(false);
    this.#restsUntil = performance.now() + SETTLE_MS;
    const work = act();
    if (work instanceof Promise) {
      this.#isWorking = true;
      void work.finally(() => {
        this.#isWorking = false;
        this.#show();
      });
    }
    this.#show();
  }

  /** A small move does not matter to a pointer that was on the button before it, too. */
  #wasAimedAt(event: MouseEvent): boolean {
    if (frame !== undefined) lookAtAll();
    const at = event.timeStamp;
    return (
      at >= this.#restsUntil &&
      this.#left.every(({ box, until }) => at >= until || (box && holds(box, event)))
    );
  }

  #readWords(): string {
    return this.#element.ariaLabel ?? this.#element.textContent;
  }

  #show(): void {
    const now = performance.now();
    this.#left = this.#left.filter(({ until }) => until > now);
    const wait = Math.max(this.#restsUntil, this.#left.at(-1)?.until ?? 0) - now;
    if (wait > 0 || this.#isWorking || !this.#place) this.#element.setAttribute("aria-disabled", "true");
    else this.#element.removeAttribute("aria-disabled");
    clearTimeout(this.#timer);
    if (wait > 0) this.#timer = setTimeout(() => this.#show(), wait);
  }
}
