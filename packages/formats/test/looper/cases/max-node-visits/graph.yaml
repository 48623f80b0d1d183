name: max-node-visits
limits: { max_node_visits: 2 }
nodes:
  - { id: start, type: input }
  - { id: ping, join: any, max_visits: 9, prompt: "ping {{ iteration }}", label_from: text }
  - { id: pong, prompt: "pong {{ iteration }}" }
  - { id: end, type: output }
edges:
  - { from: start, to: ping }
  - { from: ping, to: pong, when: again }
  - { from: pong, to: ping }
  - { from: ping, to: end, when: stop }
