export const EXIT = { done: 0, failed: 1, invalid: 2, paused: 3, undecided: 4, interrupted: 130 } as const;

export type ExitCode = (typeof EXIT)[keyof typeof EXIT];
