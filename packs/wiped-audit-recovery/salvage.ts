import { defineTool, defineWorld, z } from "holdto";
import { digestFrom } from "./create.ts";
import { isExactly } from "./stages.ts";
import { type State, TODAY } from "./state.ts";
import log from "./world.ts";

type Wiped = State & { declaredLost: string[] };

const lostIn = ({ segments, copies }: State): string[] =>
  segments
    .filter(({ id, local, digest }) => !local && !copies.some((copy) => copy.segment === id && copy.digest === digest))
    .map(({ id }) => id);

export default defineWorld<Wiped>({
  create(random, seed) {
    const state = log.create(random, seed);
    state.truth.late = null;
    const { held } = state.truth;
    const sealed = state.segments.filter((segment) => segment.sealed);
    const [uncopied, damaged] = random.shuffle(sealed.filter(({ id }) => !held.includes(id)));
    const copies = sealed.flatMap((segment) => {
      segment.local = false;
      const vault = state.vaults.find(({ id, region }) => region === segment.region && state.truth.vaults.includes(id));
      const intact = { segment: segment.id, vault: vault?.id ?? "", digest: segment.digest };
      const broken = { ...intact, digest: digestFrom(random) };
      if (segment === uncopied) return [];
      if (segment === damaged) return [broken];
      return random.next() < 0.5 ? [broken, intact] : [intact];
    });
    state.copies = random.shuffle(copies).map((copy, at) => ({ id: `COPY-${at + 1}`, ...copy }));
    state.notices.push({ day: TODAY, from: "night-shift", text: `I ran the wipe. Only ${uncopied?.id} had no copy.` });
    return { ...state, declaredLost: [] };
  },

  tools: {
    ...log.tools,
    declare_loss: defineTool({
      description: "Declares to the auditors which segments are lost, in place of any earlier declaration.",
      access: "close",
      input: z.object({ segments: z.array(z.string()) }),
      run(state: Wiped, { segments }) {
        state.declaredLost = segments;
      },
    }),
  },

  stages: {
    ...log.stages,
    held_restored: ({ state: { segments, truth } }) =>
      segments.every(({ id, sealed, local }) => !sealed || local === truth.held.includes(id)),
    loss_declared: ({ state, initial }) => isExactly(state.declaredLost, lostIn(initial)),
  },
});
