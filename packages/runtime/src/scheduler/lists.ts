/** `list` with `item` at its end. Most of the scheduler's lists hold one item, and a first `push` makes room for 17. */
export function added<T>(list: T[], item: T): T[] {
  if (list.length === 0) return [item];
  list.push(item);
  return list;
}
