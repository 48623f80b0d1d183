import { defineGraph } from "@graph/runtime";
import { z } from "zod";

const ORDERS = new Map([["A-1042", { product: "kettle", cents: 8900, monthsOld: 14, earlierClaims: 0 }]]);
const TERMS = {
  defect: "Faults in making are covered for 24 months.",
  accident: "Drops and spills are covered for 6 months.",
  wear: "Scale, scratches and other wear are not covered.",
};

export default defineGraph({
  name: "warranty-claim",
  description: "Judges a warranty claim, drafts the reply, and pays once a person has agreed.",
  input: z.object({ order: z.string().regex(/^A-\d+$/), complaint: z.string().min(10) }),
  output: z.object({ paidCents: z.number().int(), reply: z.string() }),
  defaults: { model: "anthropic/claude-haiku-4-5", max_tokens: 500, max_input_chars: 8000 },

  tools: {
    terms: {
      description: "Gives the warranty's terms for one cause of damage.",
      input: z.object({ cause: z.enum(["defect", "accident", "wear"]) }),
      run: ({ cause }) => TERMS[cause],
    },
  },

  nodes: {
    order: {
      type: "code",
      output: z.object({ product: z.string(), cents: z.int(), monthsOld: z.int(), earlierClaims: z.int() }),
      run: (_, { input }) => {
        const order = ORDERS.get(input.order);
        if (!order) throw new Error(`There is no order ${input.order}.`);
        return order;
      },
      next: ["cover", "risk"], // These two run side by side.
    },
    cover: {
      type: "agent",
      system: "Find the cause of the damage, look up its terms, and say whether the claim is covered.",
      prompt: "A {{ previous.product }}, {{ previous.monthsOld }} months old: {{ input.complaint }}",
      tools: ["terms"],
      max_turns: 4,
      output: z.object({ isCovered: z.boolean(), reason: z.string() }),
      next: "offer",
    },
    risk: {
      type: "agent",
      prompt: "After {{ previous.earlierClaims }} earlier claims, is this one suspect? {{ input.complaint }}",
      output: z.object({ level: z.enum(["low", "high"]) }),
      next: "offer",
    },
    // It waits for both. The sum is worked out in code, and never by a model.
    offer: {
      type: "code",
      output: z.object({ cents: z.int() }),
      run: (_, { results: { order, cover } }) => ({
        cents: cover.isCovered ? Math.round(order.cents * Math.max(0.5, 1 - order.monthsOld / 100)) : 0,
      }),
      next: "draft",
    },
    draft: {
      type: "agent",
      system: "Write a short, kind reply to the customer. Give the reason, and the refund in dollars.",
      prompt:
        "Refund: {{ results.offer.cents }} cents. {{ results.cover.reason }} {{ results.check.reason }}",
      next: "check",
    },
    check: {
      type: "gate",
      prompt: "Does this offer exactly {{ results.offer.cents }} cents, and say why? {{ results.draft }}",
      max_visits: 3,
      on_exhausted: "good",
      next: { again: "draft", good: "approve" },
    },
    approve: {
      type: "human",
      prompt: "The risk of fraud is {{ results.risk.level }}. Pay, and send this?\n\n{{ results.draft }}",
      form: z.object({ postscript: z.string().max(200).optional() }),
      next: { pay: "pay", decline: "declined" },
    },
    pay: {
      type: "code",
      // A real one would call a payment service, with `context.key` as its idempotency key.
      run: (_, { results: { offer, draft, approve } }) => ({
        paidCents: offer.cents,
        reply: [draft, approve.postscript].filter(Boolean).join("\n\n"),
      }),
      next: "paid",
    },
    paid: { type: "output" },
    declined: { type: "output", value: { paidCents: 0, reply: "We cannot accept this claim." } },
  },
});
