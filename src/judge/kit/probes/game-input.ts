// What input does is found by playing the same moments again with and without it. The page's clock and Math.random are
// ours, so whatever would have happened anyway happens alike in both.
import { type Tabs, unlessHung } from "./browser.ts";
import { ARROWS, openGame, seededRandom } from "./game.ts";
import { type Finding, met, unmet } from "./job.ts";
import { cellsOf, changedCells, differs, LEAST_CHANGE, type Picture } from "./picture.ts";

/** Whole frames of the clock's 16 ms. */
const HOLD_MS = 320;
const COAST_MS = 160;
/** Of what a move changed, the most that may be left after its opposite. */
const MOST_LEFT_OVER = 0.4;

/** A stretch of play, with a key held or none. `look` takes a picture at its end. */
type Beat = { ms: number; key?: string; look?: boolean };

async function play(tabs: Tabs, beats: Beat[]): Promise<Picture[]> {
  const tab = await openGame(tabs);
  const { clock, keyboard } = tab.page;
  await tab.page.addInitScript(`Math.random = (${seededRandom})();`);
  await clock.install({ time: 0 });
  await clock.pauseAt(60_000);
  await tab.load();
  const pictures: Picture[] = [];
  let held: string | undefined;
  for (const { ms, key, look } of [{ ms: COAST_MS }, { ms: 48, key: "Enter" }, { ms: HOLD_MS }, ...beats]) {
    if (held && held !== key) await unlessHung(keyboard.up(held));
    if (key && held !== key) await unlessHung(keyboard.down(key));
    held = key;
    await unlessHung(clock.runFor(ms));
    if (look) pictures.push(await tab.look());
  }
  await tab.page.close();
  return pictures;
}

/** For each picture of one sequence of beats, what two plays of it showed. */
type Takes = [Picture, Picture][];

async function playTwice(tabs: Tabs, beats: Beat[]): Promise<Takes> {
  const [first, second] = await Promise.all([play(tabs, beats), play(tabs, beats)]);
  return first.map((picture, index) => [picture, second[index] as Picture]);
}

const handsOff = (beats: Beat[]): Beat[] => beats.map(({ ms, look }) => ({ ms, look }));

/** By picture, the cells in which each sequence repeats itself and the two differ. Chance does not repeat. */
function effects(one: Takes, other: Takes): number[] {
  return one.map(([a, again], index) => {
    const [b, bAgain] = other[index] as Takes[number];
    return cellsOf(a).filter((cell) => differs(a, b, cell) && !differs(a, again, cell) && !differs(b, bAgain, cell))
      .length;
  });
}

export async function gameLoop(tabs: Tabs): Promise<Finding> {
  for (const key of [...ARROWS, undefined]) {
    const pictures = await play(tabs, Array(4).fill({ ms: COAST_MS, key, look: true }));
    const moves = pictures.slice(1).filter((picture, at) => changedCells(pictures[at] as Picture, picture) > 0);
    if (moves.length >= 2) return met(`the picture keeps changing ${key ? `while ${key} is held` : "by itself"}`);
  }
  return unmet("the picture does not keep changing as time passes, not even while an arrow key is held");
}

/** The first of `keys` that changes one of the pictures. */
async function keyWithEffect(tabs: Tabs, keys: readonly string[], beatsFor: (key: string) => Beat[]) {
  const idle = await playTwice(tabs, handsOff(beatsFor("")));
  for (const key of keys) {
    if (Math.max(...effects(await playTwice(tabs, beatsFor(key)), idle)) >= LEAST_CHANGE) return key;
  }
  return undefined;
}

export async function respondsToInput(tabs: Tabs): Promise<Finding> {
  const key = await keyWithEffect(tabs, ARROWS, (key) => [{ ms: HOLD_MS, key, look: true }]);
  return key
    ? met(`${key} changes the picture in a way that no input does not`)
    : unmet("with any arrow key held, the picture is what it would have been with no input");
}

export async function actionHasEffect(tabs: Tabs): Promise<Finding> {
  const key = await keyWithEffect(tabs, ["Space"], (key) => [
    { ms: 48, key, look: true },
    { ms: 96, look: true },
    { ms: HOLD_MS, look: true },
  ]);
  return key
    ? met("Space changes the picture in a way that no input does not")
    : unmet("for half a second after Space, the picture is what it would have been with no input");
}

export async function navigates(tabs: Tabs): Promise<Finding> {
  const move = (key: string): Beat[] => [
    { ms: HOLD_MS, key },
    { ms: COAST_MS, look: true },
  ];
  const idle = await playTwice(tabs, handsOff([...move(""), ...move("")]));
  const faults: string[] = [];
  for (const [there, back] of [["ArrowLeft", "ArrowRight"] as const, ["ArrowUp", "ArrowDown"] as const]) {
    const trip = await playTwice(tabs, [...move(there), ...move(back)]);
    const [moved = 0, leftOver = 0] = effects(trip, idle);
    if (moved < LEAST_CHANGE) faults.push(`${there} leaves no lasting change`);
    else if (leftOver > moved * MOST_LEFT_OVER) faults.push(`${back} does not undo ${there}`);
    else if (Math.max(...effects(await playTwice(tabs, move(back)), trip)) < LEAST_CHANGE)
      faults.push(`${there} and ${back} do the same`);
    else return met(`${there} moves, and ${back} undoes it`);
  }
  return unmet(faults.join(", and "));
}
