graph: 1
input: {}
nodes:
  ask: { type: human, prompt: Pay?, form: { amount: number }, next: { pay: paid, refuse: refused } }
  paid: { type: output, value: "Paid {{ previous.amount }}" }
  refused: { type: output, value: Refused. }
