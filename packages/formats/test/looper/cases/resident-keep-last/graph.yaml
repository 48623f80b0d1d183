name: resident-keep-last
defaults: { keep_last: 2, system: "shift {{ iteration }} for {{ node }}" }
nodes:
  - { id: start, type: input }
  - { id: potter, mode: resident, join: any, prompt: "throw pot {{ iteration }}" }
  - {
      id: glazer,
      mode: resident,
      keep_last: 1,
      system: "glaze for {{ task }}",
      prompt: "glaze {{ inputs.potter }}",
    }
  - { id: packer, system: "", prompt: "pack {{ inputs.glazer }}" }
  - { id: order, type: gate, choices: [more, stop], on_exhausted: stop, prompt: "{{ input }}" }
  - { id: end, type: output, prompt: "{{ results.potter }} {{ results.glazer }} {{ results.packer }}" }
edges:
  - { from: start, to: potter }
  - { from: potter, to: glazer }
  - { from: glazer, to: packer }
  - { from: packer, to: order }
  - { from: order, to: potter, when: more }
  - { from: order, to: end, when: stop }
