// For Graph's own packages. Any release may change it.

export { checkSource } from "./check-source.ts";
export type { Claim } from "./extensions/store.ts";
export { MOST_MEDIA_BYTES } from "./media/content.ts";
export { onlyMediaField } from "./media/fields.ts";
export { endingsOf } from "./media/file-types.ts";
export { mediaIdsIn } from "./media/ids.ts";
export { nameOfMedia } from "./media/names.ts";
export { readContent } from "./models/history/parts.ts";
export { isSummaryCall } from "./models/transcript.ts";
export { linesIn } from "./platform/node-lines.ts";
export { takeLock } from "./platform/node-lock.ts";
export { withFiles, withPlaceholders, withScriptFiles } from "./platform/node-media.ts";
export { nodePlatform } from "./platform/node-platform.ts";
export {
  createPrivateFile,
  makeDatabasePrivate,
  makePrivate,
  makePrivateFolder,
} from "./platform/node-private.ts";
export { ProcessTree } from "./platform/node-process-tree.ts";
export { quote } from "./platform/node-quote.ts";
export { realPath } from "./platform/node-real-path.ts";
export { explainStartFailure } from "./platform/node-start-failure.ts";
export { isTokenFile, type ListenerKind, tokenFileOf } from "./platform/node-token-file.ts";
export { programOf } from "./program.ts";
export { withoutCredentials } from "./result.ts";
export { CLAIM } from "./runs/claim.ts";
export { givenLimits } from "./runs/limits.ts";
export { checkName } from "./runs/names.ts";
export { givenNamespace, storedNamespace, summaryOf } from "./runs/namespaces.ts";
export { recordedResult } from "./runs/results.ts";
export { UsageMeter } from "./scheduler/usage.ts";
export { WorkClock } from "./scheduler/work-clock.ts";
export { withoutLikelySecrets } from "./secrets/by-name.ts";
export { REFERENCE } from "./secrets/credentials.ts";
export { HOOK_SECRETS } from "./secrets/hook-secrets.ts";
export { restoreEvents } from "./stores/reading.ts";
export { graphFileOfTest } from "./testing/graph-of-test.ts";
export { readSaid } from "./threads/stored-turns.ts";
export { ADAPTED } from "./tools/bind.ts";
export type { CallContext } from "./tools/call-context.ts";
export { readDescription } from "./tools/description.ts";
export { toolsByName } from "./tools/given.ts";
export { standingTurns } from "./turns/standing.ts";
