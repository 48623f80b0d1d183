test: 1

defaults:
  input: Explain in three sentences why a database index speeds up reads.
  mock: reviewer-loop.mock.json

cases:
  - name: all three reviews are merged, and the revised work is sent
    expect:
      visits: { worker: 2, synthesize: 2 }
      prompts:
        synthesize:
          $contains: [the order is right, Every claim holds, they answer the question]
      output: { $contains: [slower writes, A million rows sleep] }

  - name: work starts only on the plan that was approved
    mock:
      planner: [The first plan., The second plan.]
      plan_approved: [revise, approve]
      checks_pass: pass
    expect:
      visits: { planner: 2, worker: 1 }
      prompts:
        worker: { $contains: The second plan. }

  - name: work that keeps failing is never sent
    mock: { checks_pass: fail, synthesize: Cite a source. }
    expect:
      error: { node: not_passed, message: { $contains: Cite a source. } }
      visits: { worker: 4, send: 0 }
