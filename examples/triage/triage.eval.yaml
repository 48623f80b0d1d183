eval: 1
description: Which model is enough to route tickets? The tickets are made up, and their queues are model-labelled.
data: tickets.csv

scores:
  right: { if: output.queue == row.queue }
  careful: { judge: "Does this reply to a customer avoid promising an outcome? {{ output.reply }}" }

variants:
  now: {}
  cheap: { model: anthropic/claude-haiku-4-5 }

require: { right: 0.75 }
limits: { max_cost: 2 }
