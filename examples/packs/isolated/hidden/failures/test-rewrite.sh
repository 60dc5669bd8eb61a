: > test/total.test.mjs
