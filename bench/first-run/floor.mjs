export async function firstRun() {
  const add = async ({ n }) => ({ n: n + 1 });
  return (await add({ n: 0 })).n;
}
