import { appendFileSync, readFileSync } from "node:fs";

/** Stands in for a service that takes an idempotency key: a key that it has seen changes nothing. */
function request(ledger, key, action, order) {
  const lines = readFileSync(ledger, { encoding: "utf8", flag: "a+" }).split("\n").filter(Boolean);
  const earlier = lines.map((line) => JSON.parse(line)).find((entry) => entry.key === key);
  if (earlier) return { id: earlier.id, isRepeat: true };
  const id = lines.length + 1;
  appendFileSync(ledger, `${JSON.stringify({ id, key, action, order })}\n`);
  return { id, isRepeat: false };
}

export async function fulfil({ order, ledger, crash }, context) {
  // A step that has finished is in the journal, and a resume does not run it again.
  const charge = await context.step("charge", () => {
    console.log(`Charging for ${order}.`);
    return request(ledger, `${context.key}:charge`, "charge", order).id;
  });

  // A step that was cut short does run again. Its key is the same, so the service knows it.
  const parcel = await context.step("ship", () => {
    console.log(`Shipping ${order}.`);
    const { id, isRepeat } = request(ledger, `${context.key}:ship`, "ship", order);
    if (crash && !isRepeat) process.kill(process.pid, "SIGKILL");
    return id;
  });

  return { charge, parcel };
}
