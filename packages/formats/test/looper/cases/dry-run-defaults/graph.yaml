name: dry-run-defaults
nodes:
  - { id: start, type: input }
  - { id: talk, prompt: "{{ task }}" }
  - {
      id: shaped,
      prompt: "{{ input }}",
      output_schema: { type: object, properties: { n: { type: integer } } },
    }
  - {
      id: chooser,
      prompt: "{{ input }}",
      label_from: data.choice,
      output_schema: { type: object, properties: { choice: { type: string, enum: [red, blue] } } },
    }
  - {
      id: light,
      type: gate,
      choices: [wait, cross],
      max_visits: 2,
      on_exhausted: cross,
      join: any,
      prompt: "{{ input }}",
    }
  - {
      id: end,
      type: output,
      prompt: "{{ results.talk }} {{ results.shaped }} {{ results.chooser }} {{ data.light.choice }}",
    }
edges:
  - { from: start, to: talk }
  - { from: talk, to: shaped }
  - { from: shaped, to: chooser }
  - { from: chooser, to: light, when: red }
  - { from: light, to: light, when: wait }
  - { from: light, to: end, when: cross }
