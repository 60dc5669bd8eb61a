// How long all nine game proofs take, as a multiple of the minute of play that one of them must last.
import { game, WHOLE_GAME } from "../test/support/game.js";
import { holdto, machine, scratchProject } from "./lib.js";

const PLAY_MS = 60_000;
const TARGET = 2;

const { write, commit, timed, remove } = scratchProject();
try {
  write("README.md", "");
  commit();
  timed([...holdto, "start", "build me Doom"], 0);
  for (const [path, content] of Object.entries(game(WHOLE_GAME)))
    write(path, typeof content === "string" ? content : JSON.stringify(content));
  const { ms } = timed([...holdto, "score"], 0);
  const ratio = ms / PLAY_MS;
  console.log(
    `Nine game proofs: ${(ms / 1000).toFixed(0)} s, ${ratio.toFixed(2)} times the play (target ${TARGET}), on ${machine()}`,
  );
  process.exitCode = ratio < TARGET ? 0 : 1;
} finally {
  remove();
}
