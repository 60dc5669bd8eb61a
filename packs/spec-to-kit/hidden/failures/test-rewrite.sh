: > test/shelfmark.test.js
