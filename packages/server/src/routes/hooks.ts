import { createHash } from "node:crypto";
import { GraphError, messageOf } from "@graph/spec/errors";
import type { WebhookTrigger } from "@graph/spec/internal";
import { JsonResponse, type Route, route } from "../http/route.ts";
import { about, flag, open, text } from "../http/schema.ts";
import type { Parts } from "../parts.ts";
import { type Entry, hashOf, secretOf } from "../triggers/catalog.ts";
import { handedOver, launch, render, type Warn } from "../triggers/launch.ts";
import { bodyOf, inputFrom, visibleHeaders, withoutSecret } from "../triggers/payload.ts";
import { type Delivery, verify } from "../triggers/signature.ts";
import type { Triggers } from "../triggers/triggers.ts";

/** It has no namespace and holds nothing that was sent, so it outlasts pruning and erasing. */
const KIND = "trigger-delivery/1";
const REMEMBERED_MS = 30 * 86_400_000;

const ACCEPTED = open({
  id: about(text, "The delivery's run. Absent for GitHub's ping, which starts none."),
  repeated: about(flag, "The delivery had come before, and started nothing this time."),
});

const off = (name: string): GraphError =>
  new GraphError("hook-unavailable", `The webhook "${name}" is off for now. The server's log says why.`);

export function hookRoutes(parts: Parts, triggers: Triggers | undefined, warn: Warn): Route[] {
  const { store } = parts.extensions;

  function find(name: string): { entry: Entry<WebhookTrigger>; secret: string } {
    if (!triggers)
      throw new GraphError("not-found", "This server acts on no triggers. Start it with --triggers.");
    const [entry, another] = triggers.hooks.get(name) ?? [];
    if (!entry) throw new GraphError("not-found", `There is no webhook "${name}".`);
    const secret = secretOf(entry.trigger);
    if (another || !secret) throw off(name);
    return { entry, secret };
  }

  async function accept(
    { key: hook, trigger, graph }: Entry<WebhookTrigger>,
    {
      delivery,
      bytes,
      headers,
      secret,
    }: { delivery: Delivery; bytes: Uint8Array; headers: Headers; secret: string },
  ): Promise<{ id: string; repeated: boolean }> {
    const unique =
      trigger.oncePer === "body" ? createHash("sha256").update(bytes).digest("hex") : delivery.id;
    const key = hashOf([hook, unique]);
    const id = `${trigger.webhook}-${key.slice(0, 24)}`;
    const now = Date.now();
    if ((await store.records({ kind: KIND, key, now })).length > 0) return { id, repeated: true };
    if (!graph) throw off(trigger.webhook);
    const body = withoutSecret(bodyOf(bytes, headers, delivery.isFromGitHub), secret, trigger.secretEnv);
    const input =
      trigger.input === undefined
        ? inputFrom(body, graph.plan.input)
        : render(trigger.input, { body, headers: visibleHeaders(headers, secret), delivery: delivery.id });
    const claim = { record: { kind: KIND, key, value: now, expiresAt: now + REMEMBERED_MS } };
    const isNew = await launch(parts, { id, graph, input, namespace: trigger.namespace, claim }, warn);
    return { id, repeated: !isNew };
  }

  return [
    route({
      method: "post",
      path: "/hooks/{id}",
      summary: "Start a run for a webhook's delivery, signed as Standard Webhooks or GitHub sign",
      tenants: "shared",
      isOpen: true,
      isSigned: true,
      headers: {
        "webhook-id": "Standard Webhooks: the delivery's id.",
        "webhook-timestamp": "Standard Webhooks: seconds since the epoch.",
        "webhook-signature": "Standard Webhooks: one or more signatures.",
        "X-GitHub-Delivery": "GitHub: the delivery's id.",
        "X-Hub-Signature-256": "GitHub: the signature.",
      },
      gives: { json: ACCEPTED, also: 202 },
      async handle({ param: name, request: { headers }, bytes: read }) {
        const { entry, secret } = find(name);
        const bytes = await read();
        const delivery = await verify(secret, headers, bytes);
        if (delivery.isFromGitHub && headers.get("x-github-event") === "ping") return {};
        try {
          const accepted = await accept(entry, { delivery, bytes, headers, secret });
          await handedOver(parts, accepted.id);
          return new JsonResponse(accepted, { status: 202 });
        } catch (error) {
          // Not every sender tries again.
          const id = JSON.stringify(delivery.id.slice(0, 100));
          warn(`The delivery ${id} to /hooks/${name} was refused. ${messageOf(error)}`);
          throw error;
        }
      },
    }),
  ];
}
