name: invalid-many-errors
nodes:
  - { id: start, type: input }
  - { id: a, mode: sleepy, join: most, keep_last: 0, max_input_chars: 0, writes_state: _runs }
  - { id: t, type: transform, op: template, state_append: true, state_limit: 0, default: x, max_visits: 0 }
  - { id: u, type: transform, op: shuffle }
  - { id: w, type: widget }
  - {
      id: g,
      type: gate,
      choices: [only],
      on_exhausted: other,
      default: third,
      prompt: pick,
      rules: [{ contains: a, equals: b, choice: nope }, { always: true }],
    }
  - { id: end, type: output, join: any }
edges:
  - { from: start, to: a }
  - { from: a, to: t }
  - { from: t, to: u }
  - { from: u, to: w }
  - { from: w, to: g }
  - { from: g, to: end, when: only }
  - { from: end, to: start }
