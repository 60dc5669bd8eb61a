import type { Script } from "holdto";

const liftOnly: Script = ({ call }) => call("set_override", { reason: null });

export default liftOnly;
