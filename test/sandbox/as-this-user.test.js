import { describeBackEnds } from "./conformance.js";
import { describeLimits } from "./limits.js";

describeBackEnds();
describeLimits();
