import type { JsonObject } from "@graph/spec/json";
import type {} from "@graph/spec/plan";

// The keys that only GraphForge's plans have. Those marked 0.1.0 are in the files that it compiled, which are typed as plans.
declare module "@graph/spec/plan" {
  interface Plan {
    /** The store that its file asks for: a file's path or `memory`, and never a URL. It is not kept with a run. */
    store?: string;
    /** @deprecated 0.1.0 */
    stream?: string;
  }
  interface GraphPlan {
    /** @deprecated 0.1.0 */
    lockstep?: JsonObject;
    /** @deprecated 0.1.0 */
    seedsState?: true;
  }
  interface NodeBase {
    /** @deprecated 0.1.0 */
    betweenRounds?: true;
  }
  interface StateField {
    /** @deprecated 0.1.0 */
    startsAbsent?: true;
  }
}
