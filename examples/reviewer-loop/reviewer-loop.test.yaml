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

  - name: a plan that is replaced has its work done and checked again
    mock:
      planner: [The first plan., The second plan.]
      worker: [By the first plan., By the second plan.]
      plan_approved: [revise, approve]
      checks_pass: pass
    expect:
      visits: { planner: 2, worker: 2, checks_pass: 2, send: 1 }
      prompts:
        worker: { $contains: The second plan. }
      output: { $contains: By the second plan. }

  - name: work that keeps failing is sent after two revisions
    mock: { checks_pass: fail, worker: [One., Two., Three., Four.] }
    expect:
      visits: { worker: 3 }
      output: { $contains: Three. }
