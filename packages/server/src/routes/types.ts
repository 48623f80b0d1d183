import type { Infer } from "../http/schema.ts";
import type { EVALUATED_ROWS, EVALUATED_RUN, EVALUATION, EVALUATIONS } from "./evaluation-shapes.ts";
import type { FORECAST } from "./forecast-shapes.ts";
import type {
  CATALOG,
  CHECKED,
  COMPONENTS,
  FILE,
  FILES,
  LAST_RUN,
  MODE,
  QUESTIONS,
  RUN,
  RUNS,
  THREADS,
  TURNS,
  WAITS,
} from "./shapes.ts";

// What the server sends, for Studio and other clients.

export type FileList = Infer<typeof FILES>;
export type FileRow = FileList["files"][number];
export type GraphFile = Infer<typeof FILE>;
export type Checked = Infer<typeof CHECKED>;
export type Catalog = Infer<typeof CATALOG>;
export type Components = Infer<typeof COMPONENTS>;
export type EvaluationList = Infer<typeof EVALUATIONS>;
export type Evaluation = Infer<typeof EVALUATION>;
export type EvaluatedRows = Infer<typeof EVALUATED_ROWS>;
export type EvaluatedRun = Infer<typeof EVALUATED_RUN>;
export type Forecast = Infer<typeof FORECAST>;
export type LastRun = Infer<typeof LAST_RUN>;
export type Mode = Infer<typeof MODE>;
export type Run = Infer<typeof RUN>;
export type RunList = Infer<typeof RUNS>;
export type RunRow = RunList["runs"][number];
export type QuestionList = Infer<typeof QUESTIONS>;
export type ThreadList = Infer<typeof THREADS>;
export type TurnList = Infer<typeof TURNS>;
export type ThreadTurn = TurnList["turns"][number];
export type WaitList = Infer<typeof WAITS>;
export type OpenWait = WaitList["waits"][number];
