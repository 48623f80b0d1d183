graph: 1
name: when-and-min-ok
nodes:
  research:
    type: map
    over: [a, b, c]
    min_ok: 1
    each: { type: agent, when: item != "c", prompt: "{{ item }}", on_failure: skip }
    next: [style, facts, legal]
  style: { type: agent, prompt: "{{ previous }}", next: review }
  facts: { type: agent, prompt: "{{ previous }}", on_failure: skip, next: review }
  legal: { type: agent, when: input.task == "contract", prompt: "{{ previous }}", next: review }
  review: { type: agent, prompt: "{{ previous }}", min_ok: 2, on_failure: { next: sorry }, next: done }
  done: { type: output }
  sorry: { type: output, value: "{{ errors.research[0].message }}|{{ previous.message }}" }
