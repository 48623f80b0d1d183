const HEAD = 150;
const TAIL = 400;

/** Some programs give the cause last, and others first, above pages of usage. So both ends are quoted. */
export function exitMessage(program: string, code: number, printed: string): string {
  const isLong = printed.length > HEAD + TAIL;
  const quoted = isLong ? `${printed.slice(0, HEAD)}\n…\n${printed.slice(-TAIL)}` : printed;
  return `"${program}" exited with code ${code}${quoted ? `: ${quoted}` : "."}`;
}
