test: 1

defaults:
  mock: { reply: We have your ticket. }

cases:
  - name: an outage pages the engineer, though it speaks of payment
    input: The outage has stopped every payment.
    expect:
      path: [classify, page, routed]
      output: { queue: urgent, reply: The engineer on call is looking at this now. }

  - name: billing is found by a rule, with no model
    input: I was charged twice.
    expect:
      results: { classify: billing }
      prompts:
        classify: []
        reply: { $contains: our billing team }

  - name: an error number is technical
    input: I get error 502 when I save.
    expect:
      output: { queue: technical, reply: We have your ticket. }

  - name: the model decides when no rule holds
    input: Do you have an office in Oslo?
    mock: { classify: general }
    expect:
      prompts:
        classify: Which team should take this ticket? Do you have an office in Oslo?
      results: { classify: general }
