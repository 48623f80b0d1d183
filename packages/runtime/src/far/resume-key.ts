/** The inbox's key for a request to go on with a run that has come to rest after `length` events. */
export const resumeKeyOf = (length: number): string => `resume:${length}`;
