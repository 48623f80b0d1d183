// Needs ANTHROPIC_API_KEY. With --mock, the script answers in place of a model.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { sqlite } from "@graph/plugin-sqlite";
import { anthropic } from "@graph/providers";
import { createRuntime, load } from "@graph/runtime";
import { chatResponse } from "@graph/server/ui";
import { serve } from "@hono/node-server";
import { build } from "esbuild";
import { Hono } from "hono";
import { getCookie, setCookie } from "hono/cookie";

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const read = (name) => readFileSync(here(name), "utf8");

const mock = process.argv.includes("--mock") ? JSON.parse(read("support-chat.mock.json")) : undefined;
const runtime = createRuntime({ providers: [anthropic()], store: sqlite("chats.db"), mock });
const graph = await load(here("support-chat.graph.yaml"));
const app = new Hono();

// In place of your sign-in, each browser is a customer of its own.
app.use((c, next) => {
  c.set("user", getCookie(c, "user") || crypto.randomUUID());
  if (c.req.path === "/") setCookie(c, "user", c.var.user, { httpOnly: true, sameSite: "Lax" });
  return next();
});

app.all("/api/chat/*", (c) => chatResponse(runtime, graph, c.req.raw, { namespace: c.var.user }));

const page = await build({
  entryPoints: [here("page.jsx")],
  bundle: true,
  write: false,
  format: "esm",
  jsx: "automatic",
});
app.get("/", (c) => c.html(read("index.html")));
app.get("/page.js", (c) => c.body(page.outputFiles[0].text, 200, { "Content-Type": "text/javascript" }));

serve({ fetch: app.fetch, hostname: "127.0.0.1", port: Number(process.env.PORT ?? 3000) }, ({ port }) =>
  console.log(`http://127.0.0.1:${port}/`),
);
process.once("SIGTERM", () => runtime.close().finally(() => process.exit()));
