import { postgres } from "@graph/plugin-postgres";
import { createRuntime } from "@graph/runtime";
import { storeCases } from "@graph/runtime/testing";
import { describe, expect, test } from "vitest";
import { killCases } from "../../sqlite/test/shared/kills.ts";
import { restartCases } from "../../sqlite/test/shared/restarts.ts";
import { sharingCases } from "../../sqlite/test/shared/sharing.ts";
import { openStore, placesAt, sql, usePostgres } from "./support.ts";

const used = usePostgres();
const places = placesAt(() => used.server.url());

test.each(storeCases)("conformance: $name", async ({ run }) => {
  const url = used.server.url();
  // Less than a renewal, so that only a notice is in time.
  await expect(run(() => postgres(url), { patienceMs: 3000 })).resolves.toBeUndefined();
});

test("a database that is not in UTF-8 takes large values and credentials", async () => {
  const url = new URL(used.server.url());
  await sql(url.href, "CREATE DATABASE western ENCODING 'WIN1252' LOCALE 'C' TEMPLATE template0");
  url.pathname = "western";
  const env = { SERVICE_API_KEY: "made-up-credential" };
  const graph = {
    graph: 1,
    state: { texts: { type: "array", reduce: "append", scope: "thread" } },
    nodes: {
      ask: { type: "human", prompt: "What else?", form: { more: "string" }, next: "note" },
      note: {
        type: "transform",
        value: "{{ input.task }}{{ previous.more }}",
        set: { texts: "{{ result }}" },
        remember: { key: "text" },
      },
    },
  };
  const task = `${env.SERVICE_API_KEY} ${"café ".repeat(2000)}`;
  const text = task + env.SERVICE_API_KEY;
  for (const texts of [[text], [text, text]]) {
    const runtime = createRuntime({ store: openStore(url.href) });
    const { id } = await runtime.run(graph, task, { thread: "chat", env });
    const { state } = await runtime.resume(id, { answer: env.SERVICE_API_KEY, env });
    expect(state).toEqual({ texts });
  }
});

describe("kills", () => killCases(places));
describe("restarts", () => restartCases(places));
describe("sharing", () => sharingCases(places));
