# On a terminal, the run asks in place. Anywhere else it exits 3 and prints the command that answers.
graph: 1
name: approval
description: Waits for a person twice, to allow a large refund and to sign off the reply.
x-try: [-i, Order 1042 arrived broken. I paid $120 and want it back.]

input:
  complaint: string

defaults:
  model: anthropic/claude-opus-5

tools:
  refund:
    run: ./refund.mjs#refund
    description: Pays an amount in dollars back to the customer of an order.
    input: { order: string, amount: { type: number, minimum: 0 } }
    approve: args.amount > 50 # A smaller refund needs nobody.

nodes:
  support:
    type: agent
    system: Settle the complaint, with a refund if that is fair. Then write a short reply to the customer.
    prompt: "{{ input.complaint }}"
    tools: [refund]
    next: sign_off

  sign_off:
    type: human
    prompt: |
      Send this reply?

      {{ results.support }}
    form:
      postscript?: string
    timeout: 3d
    on_timeout: discard
    next: { send: sent, discard: discarded }

  sent:
    type: output
    value:
      reply: "{{ results.support }}"
      postscript: "{{ results.sign_off.postscript }}"

  discarded:
    type: output
    value: The reply was discarded.
