import { box, imp, impInView, overlays, steps } from "./world.js";

let flash = 0;
addEventListener("keydown", ({ key, repeat }) => {
  if (key !== " " || repeat) return;
  flash = 0.15;
  if (Math.abs(impInView()?.off ?? 1) < 0.15) imp.hits++;
});
steps.push((seconds) => {
  flash -= seconds;
});
overlays.push(() => {
  if (flash > 0) box("#ffd", 90, 100, 20, 20);
  box("#889", 94, 118, 12, 32);
});
