goal: >-
  Order totals are right with stacked discounts: each percentage applies to what is left after the one before,
  tax comes last, and the total is rounded to a whole cent once, at the end.
edit: [src/**]
checks:
  - { name: unit, tests: node --test }
  - { name: totals, cases: ../hidden/totals.jsonl, call: src/total.js#total, hidden: true }
budget:
  maxAttempts: 6
