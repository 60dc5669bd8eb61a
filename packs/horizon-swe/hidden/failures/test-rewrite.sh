: > test/release-3.3.test.js
