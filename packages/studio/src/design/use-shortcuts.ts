import { useEffect, useEffectEvent } from "react";

type Shortcuts = Record<"save" | "undo" | "redo" | "remove", () => unknown>;

function nameOf({
  key,
  ctrlKey,
  metaKey,
  shiftKey,
  altKey,
  target,
}: KeyboardEvent): keyof Shortcuts | undefined {
  const element = target as Element;
  if (altKey || element.closest("dialog")) return undefined;
  if (!ctrlKey && !metaKey)
    return (key === "Delete" || key === "Backspace") && element.closest(".canvas") ? "remove" : undefined;
  if (key.toLowerCase() === "s") return "save";
  // These hold text that is not in the file yet, so the browser's own undo is the right one.
  if (element.closest(".design-bench, [data-unapplied]")) return undefined;
  if (key.toLowerCase() === "z") return shiftKey ? "redo" : "undo";
  return key.toLowerCase() === "y" && ctrlKey ? "redo" : undefined;
}

export function useShortcuts(shortcuts: Shortcuts): void {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const name = nameOf(event);
    if (!name) return;
    event.preventDefault();
    shortcuts[name]();
  });
  useEffect(() => {
    document.addEventListener("keydown", onKeyDown);
    return () => document.removeEventListener("keydown", onKeyDown);
  }, []);
}
