import type { RunEvent } from "@graph/runtime";

/** One way to show a run as it goes. */
export interface View {
  hear(event: RunEvent): void;
  /** The run has paused or ended, and the screen is needed for something else. More events may follow. */
  rest?(): void;
}
