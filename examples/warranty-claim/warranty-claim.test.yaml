test: 1

defaults:
  input: { order: A-1042, complaint: It leaks along the seam. }
  mock: warranty-claim.mock.json

cases:
  - name: a vague draft is written again, and nothing is paid before a person agrees
    live: [terms]
    expect:
      calls:
        terms: [{ cause: defect }]
      visits: { draft: 2, pay: 0 }
      waiting: [approve]

  - name: an approved claim is paid, less the wear of its months
    answers:
      approve: { choice: pay, postscript: Sorry again. }
    expect:
      output:
        paidCents: 7654
        reply: { $contains: Sorry again. }

  - name: a declined claim pays nothing
    answers: { approve: decline }
    expect:
      output: { paidCents: 0, reply: We cannot accept this claim. }

  - name: an unknown order fails before any model is asked
    input: { order: A-7, complaint: It leaks along the seam. }
    expect:
      error: There is no order A-7.
      path: [order]
