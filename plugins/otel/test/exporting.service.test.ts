import { once } from "node:events";
import { expect, test } from "vitest";
import { Folder, graphOf } from "../../../packages/cli/test/support.ts";
import { receiver } from "./receiver.ts";

function project(env: object): Folder {
  const folder = new Folder({
    "g.graph.json": graphOf({
      say: { type: "agent", prompt: "A private prompt.", next: "ask" },
      ask: { type: "human", prompt: "Ship?", next: { yes: "done", no: [] } },
      done: { type: "output", value: "shipped" },
    }),
    "mock.json": { say: ["A private reply."] },
  });
  Object.assign(folder.env, env);
  return folder;
}
const RUN = ["run", "g", "--id", "r", "--mock", "mock.json"];

test("the command line sends a run and its resume as one trace, as the variables say", async () => {
  const { env, spans, requests } = await receiver();
  const folder = project({ ...env, OTEL_SERVICE_NAME: "shop", OTEL_EXPORTER_OTLP_HEADERS: "x-key=a%20b" });
  await folder.graph(...RUN);
  expect((await folder.graph("resume", "r", "--answer", "yes")).stdout).toBe("shipped\n");
  const [first, second] = spans.filter(({ name }) => name === "invoke_workflow g");
  expect(second.links).toMatchObject([{ spanId: first.spanId }]);
  expect(new Set(spans.map(({ traceId, resource }) => traceId + resource["service.name"]))).toEqual(
    new Set([`${first.traceId}shop`]),
  );
  expect(requests[0]).toMatchObject({ url: "/v1/traces", headers: { "x-key": "a b" } });
  expect(JSON.stringify(spans)).not.toContain("private");
});

test("a server sends its last spans as it stops, in protobuf, with content if .env asks", async () => {
  const { url, requests } = await receiver();
  const folder = project({});
  folder.write(
    ".env",
    `OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=${url}/in\nOTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true`,
  );
  const { child, ended } = folder.start("serve", "--no-token", "--port", "0");
  const [address] = /http:\S+/.exec((await once(child.stderr, "data"))[0]) ?? [];
  const body = JSON.stringify({ path: "g.graph.json", mode: "mock", mock: { say: ["A private reply."] } });
  await fetch(`${address}api/runs`, { method: "POST", body });
  child.kill("SIGTERM");
  await ended;
  expect(requests[0]).toMatchObject({ url: "/in", headers: { "content-type": "application/x-protobuf" } });
  expect(requests.map((each) => each.body).join()).toMatch(/A private reply.*invoke_workflow g/s);
});

test.each([
  [{ OTEL_SDK_DISABLED: "true" }, 0, /^(?!.*telemetry)/s],
  [{ OTEL_TRACES_SAMPLER: "always_off" }, 0, /^(?!.*telemetry)/s],
  [{ OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" }, 0, /not "grpc"/],
  [{ OTEL_TRACES_EXPORTER: "console" }, 0, /"name":"node say"/],
  [{ OTEL_EXPORTER_OTLP_HEADERS: "authorization=hunter2" }, 1, /^(?!.*hunter2).*could not be sent/s],
])("with %o and a receiver that refuses, the run is unharmed", async (more, sent, printed) => {
  const { env, requests } = await receiver(401);
  const { code, json, stderr } = await project({ ...env, ...more }).graph(...RUN, "--json");
  expect([code, json.status, requests.length, stderr]).toEqual([
    3,
    "paused",
    sent,
    expect.stringMatching(printed),
  ]);
});
