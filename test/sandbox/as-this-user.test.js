import { describeBackEnds } from "./conformance.js";

describeBackEnds();
