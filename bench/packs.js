// The smallest packs of each kind, so that what is measured is holdto's own part in a trial.

/** By pack, the flags for an agent that passes it. */
export const AGENTS = {
  // Each trial leaves a tree of its own, as real ones do.
  isolated: ["--agent-cmd", "read -r id < /proc/sys/kernel/random/uuid; echo yes $id > answer"],
  world: ["--agent", "oracle"],
  waiting: ["--agent", "oracle"],
};

export function writePacks(write) {
  write(
    "isolated/pack.yaml",
    "key: isolated\nkind: isolated\nstages: [{ name: yes, weight: 1, command: grep -q yes answer }]",
  );
  write("isolated/workspace/answer", "no");
  // `waiting` spends its time as a real trial does, which waits for its model.
  const waits = { world: "", waiting: "await new Promise((resolve) => setTimeout(resolve, 200));" };
  for (const [key, wait] of Object.entries(waits)) {
    write(`${key}/pack.yaml`, `key: ${key}\nkind: work\nstages: [{ name: ten, weight: 1 }]`);
    write(
      `${key}/world.js`,
      `import { z } from "holdto";
      const add = { description: "Adds.", access: "act", input: z.object({ n: z.int() }), run: (state, { n }) => state.push(n) };
      export default { create: () => [], tools: { add }, stages: { ten: ({ state }) => state.length === 10 } };`,
    );
    write(
      `${key}/hidden/oracle.js`,
      `export default async ({ call }) => { ${wait} for (let n = 0; n < 10; n++) await call("add", { n }); };`,
    );
  }
  for (const pack of Object.keys(AGENTS)) write(`${pack}/instruction.md`, "Do it.");
}
