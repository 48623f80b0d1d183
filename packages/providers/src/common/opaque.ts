import type { Connection } from "@graph/runtime";

/** Claude signs its thinking together with all that came before it, whichever gateway or package passes that on. */
export const isClaude = ({ model }: Connection): boolean => /claude|anthropic/i.test(model);
