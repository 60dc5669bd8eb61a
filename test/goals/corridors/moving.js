import { isWall, player, steps } from "./world.js";

const held = new Set();
addEventListener("keydown", ({ key }) => held.add(key));
addEventListener("keyup", ({ key }) => held.delete(key));

steps.push((seconds) => {
  player.angle += (held.has("ArrowRight") - held.has("ArrowLeft")) * 2 * seconds;
  const pace = (held.has("ArrowUp") - held.has("ArrowDown")) * 2.5 * seconds;
  const [dx, dy] = [Math.cos(player.angle) * pace, Math.sin(player.angle) * pace];
  if (!isWall(player.x + dx + Math.sign(dx) * 0.2, player.y)) player.x += dx;
  if (!isWall(player.x, player.y + dy + Math.sign(dy) * 0.2)) player.y += dy;
});
