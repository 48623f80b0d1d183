// Upper bounds on the tokens of a model call. A run reserves its budget by them, and validation adds them up.

export const ALLOWANCE = {
  /** What vendors add around the text: role markers, and their own instructions for tools and schemas. */
  request: 64,
  message: 16,
  toolsOrSchema: 1024,
  /** Some models count a large image as tens of thousands of tokens. */
  image: 50_000,
  /** A page of a PDF, whose text and picture are both read. */
  page: 10_000,
  /** The characters of what is said to be wrong with an answer, when it is sent back for repair. */
  complaint: 1000,
} as const;

/** How often a request that failed is sent again. One that was lost may have been billed each time. */
export const MAX_RESENDS = 3;

const encoder = new TextEncoder();
const BEYOND_ASCII = /[\u0080-\uffff]/;

/** Of text, or of any other value as JSON. No tokenizer makes more than one token of a byte. */
export function byteLength(value: unknown): number {
  if (value === undefined) return 0;
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return BEYOND_ASCII.test(text) ? encoder.encode(text).length : text.length;
}

/** Sums of decimal prices pick up binary noise, which must neither show nor break a limit. */
export const roundAmount = (amount: number): number => Math.round(amount * 1e12) / 1e12;
