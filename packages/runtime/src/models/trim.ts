/** Keeps both ends, where the task and the latest material usually are. */
export function trimMiddle(text: string, most = Infinity): string {
  const characters = text.length > most ? [...text] : [];
  if (characters.length <= most) return text;
  const marker = "\n[…]\n";
  if (most <= marker.length) return characters.slice(0, most).join("");
  const kept = most - marker.length;
  return (
    characters.slice(0, Math.ceil(kept / 2)).join("") +
    marker +
    characters.slice(characters.length - Math.floor(kept / 2)).join("")
  );
}
