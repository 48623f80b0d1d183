// The scheduling rules of docs/reference/format.md, written as plainly as possible and sharing no code with the scheduler.

export function analyse(nodes, start) {
  const ids = Object.keys(nodes);
  const targetsOf = ({ next = [] }) => (Array.isArray(next) ? next : Object.values(next).flat());
  const edges = [
    ...start.map((to) => ({ from: "", to })),
    ...ids.flatMap((from) => [...new Set(targetsOf(nodes[from]))].map((to) => ({ from, to }))),
  ];
  const reaches = (from, to, usable) => {
    const seen = new Set(usable.filter((edge) => edge.from === from).map((edge) => edge.to));
    for (const id of seen) for (const edge of usable) if (edge.from === id) seen.add(edge.to);
    return seen.has(to);
  };

  const loops = [];
  const find = (usable) => {
    const placed = new Set();
    for (const id of ids) {
      if (placed.has(id) || !reaches(id, id, usable)) continue;
      const members = ids.filter((other) => reaches(id, other, usable) && reaches(other, id, usable));
      for (const member of members) placed.add(member);
      const entries = members.filter((to) =>
        edges.some((edge) => edge.to === to && !members.includes(edge.from)),
      );
      const inside = usable.filter(({ from, to }) => members.includes(from) && members.includes(to));
      const back = inside.filter(({ to }) => to === entries[0]);
      loops.push({ members, head: entries[0], entries, back });
      find(inside.filter((edge) => !back.includes(edge)));
    }
  };
  find(edges);
  return { ids, edges, loops, reaches };
}

export class Rules {
  running = new Set();

  constructor(analysis) {
    Object.assign(this, analysis);
    this.queues = new Map(analysis.edges.map((edge) => [edge, edge.from === "" ? ["start"] : []]));
  }

  get queued() {
    return this.edges.filter((edge) => this.queues.get(edge).length > 0);
  }

  finish(id, targets, value) {
    this.running.delete(id);
    for (const edge of this.edges)
      if (edge.from === id && targets.includes(edge.to)) this.queues.get(edge).push(value);
  }

  /** Starts all that may start, and gives each one's messages. */
  start() {
    const started = {};
    for (const id of this.ids) {
      const messages = !this.running.has(id) && this.take(id);
      if (!messages) continue;
      this.running.add(id);
      started[id] = messages;
    }
    return started;
  }

  take(id) {
    const incoming = this.edges.filter(({ to }) => to === id);
    const ready = this.queued.filter(({ to }) => to === id);
    if (ready.length === 0) return undefined;
    if (incoming.length === 1) return [this.queues.get(ready[0]).shift()];

    const loop = this.loops.find(({ head }) => head === id);
    const fromOutside = ready.filter((edge) => !loop?.back.includes(edge));
    const drain = (edges) => edges.map((edge) => this.queues.get(edge).splice(0).at(-1));
    if (fromOutside.length > 0) return this.canBeReached(id) ? undefined : drain(fromOutside);
    const busy = [...this.running, ...this.queued.map(({ to }) => to)];
    return busy.some((other) => other !== id && loop.members.includes(other)) ? undefined : drain(ready);
  }

  canBeReached(id) {
    const ignored = this.loops.filter(({ members }) => members.includes(id)).flatMap(({ back }) => back);
    const usable = this.edges.filter((edge) => !ignored.includes(edge));
    const sources = [
      ...this.running,
      ...this.queued.filter((edge) => usable.includes(edge)).map(({ to }) => to),
    ];
    return sources.some((source) => source !== id && this.reaches(source, id, usable));
  }
}
