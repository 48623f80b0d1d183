import type { Json } from "@graph/spec/json";
import type { ReceiveNode } from "@graph/spec/plan";
import type { NodeType } from "./node-type.ts";

const CALL = "1";

/** Its work only says that it waits. The driver gives the result, so that taking a signal and using it are one step. */
export const receive: NodeType<ReceiveNode> = {
  prepare:
    ({ signal }) =>
    async (job) => {
      const { visit, scripted } = job;
      if (!visit.isReceiving)
        await job.record({
          event: "receiving",
          call: CALL,
          signal,
          ...(scripted !== undefined && { scripted }),
        });
      return job.until<Json>(CALL, () => undefined);
    },
  behaviour: () => ({ runs: "expressions", mocks: "result", hasEffects: true }),
};
