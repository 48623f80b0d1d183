/** Every order is the same. A real one would look only among those of the signed-in customer. */
export function order({ id }) {
  return { id, item: "Kettle K2", charges: [49, 49], delivered: true };
}

/** Moves no money. A real one would give `context.key` to the payment service as its idempotency key. */
export function refund({ order, amount }, context) {
  console.log(`Refunding $${amount} for order ${order}.`);
  return { order, amount, reference: context.key };
}
