import { expect, test } from "vitest";
import { eventually, Folder } from "./support.ts";

test("a command and what it started end when Graph is killed", async () => {
  // Graph closes the input only after it has started the watchdog.
  const script = "cat; (trap 'touch ended; exit' TERM; touch begun; sleep 30 & wait) & wait";
  const folder = new Folder({
    "g.json": { graph: 1, name: "g", nodes: { work: { type: "command", command: ["sh", "-c", script] } } },
  });
  const { child } = folder.start("run", "g.json", "-i", "go");
  await eventually(() => expect(folder.has("begun")).toBe(true));
  child.kill("SIGKILL");
  await eventually(() => expect(folder.has("ended")).toBe(true));
});
