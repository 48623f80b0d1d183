// The error that all of Graph throws, and the phrases that its messages share.
export { describeValue } from "./describe.ts";
export { type ErrorInfo, errorInfo, GraphError, messageOf } from "./graph-error.ts";
export { checkOptions } from "./options.ts";
export { didYouMean } from "./suggest.ts";
