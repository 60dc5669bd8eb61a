// The maze, what is in it, and the loop that draws it. Other modules add to `steps` and `overlays`.
const MAP = ["##########", "#....#...#", "#.##.#.#.#", "#........#", "#..#..##.#", "#........#", "##########"];
const [WIDTH, HEIGHT, FIELD] = [200, 150, 1.1];

export const player = { x: 1.5, y: 3.5, angle: 0.1 };
export const imp = { x: 6.5, y: 3.5, hits: 0 };
export const steps = [];
export const overlays = [];
export const isWall = (x, y) => MAP[Math.floor(y)]?.[Math.floor(x)] !== ".";

const canvas = Object.assign(document.createElement("canvas"), { width: WIDTH, height: HEIGHT });
canvas.style = "width: 800px; height: 600px; display: block; image-rendering: pixelated";
document.body.append(canvas);
const pen = canvas.getContext("2d");

export function box(colour, ...rectangle) {
  pen.fillStyle = colour;
  pen.fillRect(...rectangle);
}

/** Walks the grid from line to line until the ray meets a wall. */
export function cast(angle) {
  const [dx, dy] = [Math.cos(angle), Math.sin(angle)];
  let [far, isSide] = [0, false];
  while (!isWall(player.x + dx * far, player.y + dy * far)) {
    const toLine = (at, step) => (step > 0 ? 1 - (at % 1) : at % 1) / Math.abs(step);
    const [acrossX, acrossY] = [toLine(player.x + dx * far, dx), toLine(player.y + dy * far, dy)];
    isSide = acrossY < acrossX;
    far += Math.min(acrossX, acrossY) + 1e-6;
  }
  return { far, isSide, along: isSide ? player.x + dx * far : player.y + dy * far };
}

export function impInView() {
  const turn = Math.atan2(imp.y - player.y, imp.x - player.x) - player.angle;
  const [off, far] = [Math.atan2(Math.sin(turn), Math.cos(turn)), Math.hypot(imp.x - player.x, imp.y - player.y)];
  return Math.abs(off) < FIELD / 2 && far < cast(player.angle + off).far ? { off, far } : undefined;
}

function draw(now) {
  box("#223", 0, 0, WIDTH, HEIGHT / 2);
  box("#432", 0, HEIGHT / 2, WIDTH, HEIGHT / 2);
  for (let column = 0; column < WIDTH; column++) {
    const off = (column / WIDTH - 0.5) * FIELD;
    const { far, isSide, along } = cast(player.angle + off);
    const tall = HEIGHT / (far * Math.cos(off));
    const light = (isSide ? 38 : 52) - far * 3 + (Math.floor(along * 4) % 2) * 9;
    box(`hsl(18 45% ${light}%)`, column, (HEIGHT - tall) / 2, 1, tall);
  }
  const seen = impInView();
  if (seen) {
    const size = 70 / Math.max(seen.far, 0.5);
    const top = HEIGHT / 2 - size / 3 + Math.sin(now / 150) * 4;
    box(imp.hits % 2 ? "#fc0" : "#2c4", (seen.off / FIELD + 0.5) * WIDTH - size / 2, top, size, size);
  }
  for (const overlay of overlays) overlay(now);
}

let last;
requestAnimationFrame(function frame(now) {
  for (const step of steps) step(Math.min(now - (last ?? now), 50) / 1000);
  last = now;
  draw(now);
  requestAnimationFrame(frame);
});
