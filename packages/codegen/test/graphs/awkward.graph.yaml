graph: 1
name: "../con */ ${x} `é`"
description: "*/ throw 1; /* @ts-expect-error biome-ignore lint: x \u2028 \u202e </script> | ${HOME} `a` \\"
input:
  then: { type: string, description: "@ts-expect-error */" }
  "a b?": integer
state:
  constructor: { type: object, reduce: merge }
  talk: { type: [object], reduce: messages }
tools:
  class: { description: '"quoted" ''twice''' }
  Graph: { run: "./gone.mjs#delete" }
nodes:
  class: { type: code, description: "@ts-expect-error", next: my-node }
  my-node: { type: code, tools: [class, Graph], model: a/b, next: my_node }
  my_node: { type: code, description: "ends with \\", next: My-Node }
  My-Node: { type: code, next: "1st" }
  "1st": { type: code, next: __proto__ }
  __proto__: { type: code, next: then }
  then: { type: code, next: typed }
  typed: { type: code, run: ./shared.ts, next: graph }
  graph: { type: code, run: ./shared.ts, next: con }
  con: { type: map, over: [1, 2], each: { type: code, with: { n: "{{ item }}" } }, next: nodes }
  nodes:
    type: graph
    nodes: { plan: { type: code } }
    next: a-node-whose-name-is-long-enough-to-break-every-line-of-its-stub
  a-node-whose-name-is-long-enough-to-break-every-line-of-its-stub: { type: code, next: say }
  say:
    type: output
    value: { __proto__: "*/ ${x} `${y}` \\u0041 \" ' \u2028 \0 \U0001F600\n{{ input.then }}", then: "\u202e" }
finally: { type: code }
