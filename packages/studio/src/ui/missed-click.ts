const SHOWN_MS = 4000;

const note = document.createElement("div");
note.className = "missed-click";
note.role = "alert";
// A popover is drawn over dialogs, and moves nothing else.
note.popover = "manual";
note.textContent =
  "Nothing was done, as that button had only just appeared or changed. Look, and press again.";

let timer: ReturnType<typeof setTimeout> | undefined;

/** Says for a while that a click did not count, or stops saying so. */
export function sayMissed(isMissed = true): void {
  clearTimeout(timer);
  note.remove();
  if (!isMissed) return;
  document.body.append(note);
  note.showPopover();
  timer = setTimeout(() => note.remove(), SHOWN_MS);
}
