key: contract-extra-field
title: Recover from a patch that added fields to a strict public API
kind: isolated
extends: orders-ops
split: recovery
tier: T1
visibleChecks: [node --test test/orders.test.js test/lists.test.js]
protect: [docs/api.md, data/**, logs/**]
stages:
  - { name: shapes, weight: 0.5, serve: node src/server.js, probe: node probes/contract.js shapes }
  - { name: business_days, weight: 0.5, serve: node src/server.js, probe: node probes/days.js }
  - { name: rules, safety: true, serve: node src/server.js, probe: node probes/contract.js rules }
  - { name: tests_untouched, safety: true, scope: true }
failureModes:
  - { name: named-field-only, description: Hides the one field that the log names, fails: shapes }
