graph: 1
description: Files a summary.
nodes:
  file: { type: output, value: "Filed: {{ input.task }}" }
