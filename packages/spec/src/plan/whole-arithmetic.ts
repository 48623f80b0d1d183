import { losesDigits } from "../json/long-numbers.ts";

// cel-js's operators cannot be replaced, so each operand is passed through a function that checks it. An expression is evaluated
// in one go and cannot call itself, so one slot for each operator in it is enough.

type Operator = "+" | "-" | "*";

const leftOperands: number[] = [];

export function keepLeft(value: unknown, slot: number): unknown {
  leftOperands[slot] = typeof value === "number" ? value : Number.NaN;
  return value;
}

/** Throws if both operands are exact whole numbers, and the result would lose digits. */
export function checkRight(right: unknown, slot: number, op: Operator, mayRound: boolean): unknown {
  const left = leftOperands[slot] as number;
  if (mayRound || typeof right !== "number") return right;
  if (!Number.isSafeInteger(left) || !Number.isSafeInteger(right)) return right;
  if (Number.isSafeInteger(op === "*" ? left * right : op === "+" ? left + right : left - right))
    return right;
  const [a, b] = [BigInt(left), BigInt(right)];
  const exact = String(op === "*" ? a * b : op === "+" ? a + b : a - b);
  if (!losesDigits(exact)) return right;
  throw new Error(
    `${a} ${op} ${b} is ${exact}, which has more digits than a number can hold. If it may be rounded, put one side in double()`,
  );
}
