import { createSetting, createStore } from "../ui/store.ts";

export type Theme = "light" | "dark";

const system = matchMedia("(prefers-color-scheme: dark)");
const chosen = createSetting("theme", "localStorage");
const theme = createStore<Theme>("light");
const systemTheme = (): Theme => (system.matches ? "dark" : "light");

function apply(): void {
  const next = (chosen.get() as Theme) || systemTheme();
  document.documentElement.dataset.theme = next;
  theme.set(next);
}

system.addEventListener("change", apply);
apply();

export const useTheme: () => Theme = theme.use;

/** Going back to the system's theme follows the system again. */
export function toggleTheme(): void {
  const next = theme.get() === "dark" ? "light" : "dark";
  chosen.set(next === systemTheme() ? "" : next);
  apply();
}
