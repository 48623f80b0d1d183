/**
 * The globals of the thread that the sandbox is in. The sandbox is only there to keep a workflow deterministic, and
 * what is taken from here is. Its `URL` is the thread's own, and so is that function's constructor.
 */
export const outside: typeof globalThis = URL.constructor("return globalThis")();

// cel-js looks for these as it loads. Without them its bytes fail, or differ from those of a local run.
Object.assign(globalThis, { Buffer: outside.Buffer, Uint8Array: outside.Uint8Array });
