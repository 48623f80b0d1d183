import type { ScheduleModule } from "@graph/runtime/driver";

/** Evaluates what a worker has bundled, on first use, so that what it throws fails the run and not each workflow task. */
export function scheduleOf(url: string, source: string): ScheduleModule {
  const module = { exports: {} as { schedule?: ScheduleModule } };
  return {
    url,
    create(call, options) {
      if (!module.exports.schedule) new Function("module", source)(module);
      return (module.exports.schedule as ScheduleModule).create(call, options);
    },
  };
}
