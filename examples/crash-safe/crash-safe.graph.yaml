# Kill it at the worst moment, and then let it finish:
#
#   graph run crash-safe -i A-1001 --id order-1 --var crash=true
#   graph resume order-1
#
# Add the same --mock to both to call no model. ledger.jsonl ends with one charge and one parcel.
graph: 1
name: crash-safe
description: Charges and ships an order once each, even if its process is killed. It writes ledger.jsonl.
x-try: [-i, A-1001]

input:
  order: string

vars:
  ledger: ledger.jsonl
  crash: false

defaults:
  model: anthropic/claude-opus-5
  max_input_chars: 40000 # gives `graph validate` a size to bound the cost by

nodes:
  fulfil:
    type: code
    run: ./fulfil.mjs#fulfil
    with:
      order: "{{ input.order }}"
      ledger: "{{ vars.ledger }}"
      crash: "{{ vars.crash }}"
    output: { charge: integer, parcel: integer }
    next: confirm

  confirm:
    type: agent
    prompt: |
      Tell the customer in one sentence that order {{ input.order }} is paid for
      and on its way as parcel {{ results.fulfil.parcel }}.
