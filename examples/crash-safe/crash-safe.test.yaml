test: 1

# Code runs in a test unless it is mocked, and this code would write to the ledger.
defaults:
  input: A-1001

cases:
  - name: the customer is told the parcel's number
    mock:
      fulfil: { charge: 1, parcel: 2 }
    expect:
      prompts:
        confirm: { $contains: [order A-1001, parcel 2] }

  - name: nothing is confirmed if the order fails
    mock:
      fulfil: { $error: The card was declined. }
    expect:
      error: { node: fulfil, message: The card was declined. }
      visits: { confirm: 0 }
