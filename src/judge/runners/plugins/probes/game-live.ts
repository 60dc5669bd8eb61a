// The proofs that play in real time.
import { setTimeout as sleep } from "node:timers/promises";
import { type Tab, type Tabs, unlessHung } from "./browser.ts";
import { ARROWS, openGame, seededRandom } from "./game.ts";
import { type Finding, met, unmet } from "./job.ts";
import { changedCells, LEAST_CHANGE } from "./picture.ts";

const PLAY_SECONDS = 60;
const LEAST_FRAME_RATE = 24;
const WINDOW_MS = 2000;
const WINDOWS = 3;
/** A picture that stands for this long may be the end of the game. */
const STALL_MS = 300;
/** Changes on every frame at next to no cost, and so shows what this machine can do at present. */
const PACE_SETTER = `<body><script>
  let frame = 0;
  (function draw() { document.body.style.background = "hsl(" + frame++ * 7 + " 90% 50%)"; requestAnimationFrame(draw); })();
</script>`;

async function hold({ page }: Tab, keys: readonly string[], ms: number): Promise<void> {
  for (const key of keys) await unlessHung(page.keyboard.down(key));
  await sleep(ms);
  for (const key of keys) await unlessHung(page.keyboard.up(key));
}

async function begin(tabs: Tabs): Promise<Tab> {
  const tab = await openGame(tabs);
  await tab.load();
  await hold(tab, ["Enter"], 50);
  return tab;
}

async function isAlive(tab: Tab): Promise<boolean> {
  for (const key of [...ARROWS, ...ARROWS]) {
    const before = await tab.look();
    await hold(tab, [key], 300);
    if (changedCells(before, await tab.look()) >= LEAST_CHANGE) return true;
    // The player may have lost.
    if (key === ARROWS.at(-1)) await hold(tab, ["Enter"], 300);
  }
  return false;
}

export async function stable(tabs: Tabs): Promise<Finding> {
  const tab = await begin(tabs);
  const random = seededRandom();
  const keys = [...ARROWS, ...ARROWS, "Space", "Space", "Enter"];
  const pick = (): string => keys[Math.floor(random() * keys.length)] as string;
  const started = Date.now();
  const seconds = (): number => Math.floor((Date.now() - started) / 1000);
  if (!(await isAlive(tab))) return unmet("the picture does not move at the start of play");
  while (seconds() < PLAY_SECONDS && tab.crashes.length === 0) await hold(tab, [pick(), pick()], 50 + random() * 400);
  if (tab.crashes.length > 0) return unmet(`after ${seconds()} s of random play: ${tab.crashes[0]}`);
  return (await isAlive(tab))
    ? met(`it is alive after ${PLAY_SECONDS} s of random play`)
    : unmet(`after ${PLAY_SECONDS} s of random play, the picture no longer moves, not even after Enter`);
}

/** Pictures a second that differ from the one before, as Chromium paints them while the player moves. */
async function frameRate(tab: Tab): Promise<number> {
  const session = await tab.page.context().newCDPSession(tab.page);
  let [frames, last, changedAt] = [-1, "", 0];
  session.on("Page.screencastFrame", ({ data, sessionId }) => {
    if (data !== last) [frames, last, changedAt] = [frames + 1, data, performance.now()];
    session.send("Page.screencastFrameAck", { sessionId }).catch(() => {});
  });
  await unlessHung(session.send("Page.startScreencast", { format: "jpeg", quality: 60, maxWidth: 200 }));
  const started = performance.now();
  for (let turn = 0; turn < 4; turn++) {
    await hold(tab, turn % 2 ? ARROWS.slice(2) : ARROWS.slice(0, 2), WINDOW_MS / 4);
    if (performance.now() - changedAt > STALL_MS) await hold(tab, ["Enter"], 50);
  }
  const rate = (Math.max(0, frames) * 1000) / (performance.now() - started);
  await unlessHung(session.detach());
  return Math.round(rate);
}

export async function performanceBudget(tabs: Tabs): Promise<Finding> {
  const tab = await begin(tabs);
  await tab.look();
  const rates: number[] = [];
  for (let window = 0; window < WINDOWS; window++) rates.push(await frameRate(tab));
  const median = rates.sort((a, b) => a - b)[WINDOWS >> 1] as number;
  if (median >= LEAST_FRAME_RATE) return met(`it paints ${median} frames a second`);

  await tab.page.close();
  const reference = await tabs.open();
  await reference.page.setContent(PACE_SETTER);
  const needed = Math.max(LEAST_FRAME_RATE / 2, Math.min(LEAST_FRAME_RATE, (await frameRate(reference)) * 0.4));
  return median >= needed
    ? met(`it paints ${median} frames a second, on a machine too busy for more`)
    : unmet(`it paints ${median} frames a second while the player moves, and needs ${Math.ceil(needed)}`);
}
