import { createRuntime } from "@graph/runtime";
import { expect, test } from "vitest";
import { openStore } from "../../../plugins/sqlite/test/folders.ts";
import { AGENT, restore, restoreProject } from "../../formats/test/release.ts";
import { strictServer } from "../../providers/test/strict/server.ts";
import { calling, Home } from "./support.ts";

test("a turn that 0.1.0 left waiting for an approval goes on, and does not ask the model again for its call", async () => {
  const home = new Home();
  restoreProject(home.path);
  restore(home.path, "agents.sql", ".graph/agents/state.db");
  const store = openStore(restore(home.path, "turns.sql", "turns.db"));
  const other = createRuntime({ store });
  const [{ id: run }] = await other.list();
  const { waiting } = await other.get(run);
  expect(waiting).toMatchObject([{ kind: "approval", tool: "mark" }]);
  await expect(other.resume(run)).rejects.toMatchObject({ code: "missing-handler" });

  home.server = await strictServer(calling({ name: "mark", args: {} }));
  home.configure({ a: AGENT });
  await home.start({ runtime: { store } });
  await home.becomes({ state: "waiting", run });
  await home.ask({ Answer: { run, id: waiting[0].id, answer: { choice: "approve" } } });
  expect((await home.outputs(1))[0]).toContain("done");
  expect([home.read("marks"), home.chats.length]).toEqual(["marked\n", 1]);
});
