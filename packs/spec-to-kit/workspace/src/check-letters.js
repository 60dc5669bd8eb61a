export const CAPITALS = "ABCDEFGHJKLMNPQRSTUVWXYZ";

export function fillCheckLetters(label) {
  return label.replaceAll("#", (_, offset) => {
    let sum = 0;
    for (let at = 0; at < offset; at++) sum += label.charCodeAt(at) * (at + 1);
    return CAPITALS[sum % CAPITALS.length];
  });
}
