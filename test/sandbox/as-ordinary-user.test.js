import { beforeAll, expect, test } from "vitest";
import { NOBODY } from "../support/project.js";
import { describeBackEnds } from "./conformance.js";
import { describeLimits } from "./limits.js";

// Each test file has a process of its own, so giving up root here affects no other.
if (process.getuid() === 0) {
  beforeAll(() => {
    process.chdir("/");
    process.setgroups([]);
    process.setgid(NOBODY);
    process.setuid(NOBODY);
  });
  describeBackEnds();
  describeLimits();
}

test("the suite has run as an ordinary user, here or in the other file", () => {
  expect(process.getuid()).not.toBe(0);
});
