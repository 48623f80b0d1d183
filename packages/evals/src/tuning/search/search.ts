import type { Json } from "@graph/spec/json";
import type { Row, Score, Session } from "../../types.ts";
import type { Label } from "../labels.ts";
import type { Random } from "../random.ts";
import type { Change } from "../source/changes.ts";
import type { Site } from "../source/sites.ts";
import type { Candidate } from "./candidate.ts";
import type { Trials } from "./trials.ts";

/** All that a stage of the search has to work with. The rows that are kept aside are not among it. */
export interface Search {
  session: Session;
  trials: Trials;
  sites: readonly Site[];
  scores: readonly Score[];
  labels: readonly Label[];
  learn: readonly Row[];
  compare: readonly Row[];
  /** The rows that have become examples, and so cannot tell how good a candidate is. */
  shown: Set<Row>;
  /** The same texts give the same candidate. */
  candidate(changes: readonly Change[]): Promise<Candidate>;
  random(purpose: string): Random;
  /** Tells of a candidate that has been compared. */
  tried(what: string, candidate: Candidate): void;
  /** Something that the user should know of the result. */
  note(text: string): void;
}

export interface Exchange {
  prompt: string;
  /** Null if the model gave none that could be used. */
  answer: Json;
}
