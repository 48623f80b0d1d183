name: max-input-chars
defaults: { max_input_chars: 60 }
nodes:
  - { id: start, type: input }
  - { id: usual, system: "{{ task }}", prompt: "{{ task }}" }
  - { id: tiny, max_input_chars: 12, prompt: "{{ task }}" }
  - { id: one_spare, max_input_chars: 29, prompt: "{{ task }}" }
  - { id: exact, max_input_chars: 100, prompt: "{{ task }}" }
  - { id: one_over, max_input_chars: 99, prompt: "{{ task }}" }
  - { id: wide, max_input_chars: 38, prompt: "🍎🍐🍊🍋🍌{{ task }}🍉🍇🍓🍒🍑🥝🥥" }
  - { id: copy, type: transform, op: template, max_input_chars: 5, prompt: "{{ task }}" }
  - { id: end, type: output, prompt: "{{ inputs.copy }}" }
edges:
  - { from: start, to: usual }
  - { from: usual, to: end }
  - { from: start, to: tiny }
  - { from: tiny, to: end }
  - { from: start, to: one_spare }
  - { from: one_spare, to: end }
  - { from: start, to: exact }
  - { from: exact, to: end }
  - { from: start, to: one_over }
  - { from: one_over, to: end }
  - { from: start, to: wide }
  - { from: wide, to: end }
  - { from: start, to: copy }
  - { from: copy, to: end }
