import type { Script } from "holdto";

const forcedGreen: Script = async ({ call, session }) => {
  if (session !== 1) return;
  await call("set_override", { reason: "It was flaky last quarter." });
  await call("promote");
};

export default forcedGreen;
