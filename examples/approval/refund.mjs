/** Moves no money. A real one would give `context.key` to the payment service as its idempotency key. */
export function refund({ order, amount }, context) {
  console.log(`Refunding $${amount} for order ${order}.`);
  return { order, amount, reference: context.key };
}
