name: loop-until-accepted
nodes:
  - { id: start, type: input }
  - {
      id: brew,
      join: any,
      prompt: "cup {{ iteration }} of {{ task }}; got={{ input }}; why=[{{ data.taste.reason }}]; before=[{{ results.brew }}]",
    }
  - { id: note, prompt: "describe {{ inputs.brew }}" }
  - {
      id: taste,
      type: gate,
      choices: [drink, redo],
      on_exhausted: drink,
      prompt: "{{ inputs.note }} (round {{ iteration }})",
    }
  - {
      id: end,
      type: output,
      prompt: "{{ results.brew }} / {{ results.note }} / {{ input }} / {{ data.taste.choice }}",
    }
edges:
  - { from: start, to: brew }
  - { from: brew, to: note }
  - { from: note, to: taste }
  - { from: taste, to: brew, when: redo }
  - { from: taste, to: end, when: drink }
