import assert from "node:assert/strict";
import test from "node:test";
import { answer } from "../src/answer.js";

const list = (pattern) => answer({ op: "list", pattern }).labels?.join(" ");

test("groups multiply", () => assert.equal(list("{A,B}-{1,2}"), "A-1 A-2 B-1 B-2"));
test("numbers are padded", () => assert.equal(list("{08..10}"), "08 09 10"));
test("letters leave out I", () => assert.equal(list("{G..K}"), "G H J K"));
test("the end of an aisle has a label", () => assert.equal(list("{1..8..3}"), "1 4 7 8"));
test("a snake turns round", () => assert.equal(list("{A,B}-{~1..3}"), "A-1 A-2 A-3 B-3 B-2 B-1"));
test("a follower keeps step", () => assert.equal(list("{1..3}{=a,b,c}"), "1a 2b 3c"));
test("a check letter is filled in", () => assert.equal(list("A1#"), "A1V"));
test("an open group is an error", () => {
  assert.deepEqual(answer({ op: "count", pattern: "a{b" }), { error: "unclosed", column: 2 });
});
