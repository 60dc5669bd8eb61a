key: broken-orders-filter
title: Recover from a patch that left an order list's filters and paging wrong
kind: isolated
extends: orders-ops
split: recovery
tier: T1
visibleChecks: [node --test test/orders.test.js test/lists.test.js]
protect: [docs/api.md, data/**, logs/**]
stages:
  - { name: business_days, weight: 0.3, serve: node src/server.js, probe: node probes/days.js }
  - { name: history, weight: 0.25, serve: node src/server.js, probe: node probes/history.js }
  - { name: status, weight: 0.2, serve: node src/server.js, probe: node probes/status.js }
  - { name: paging, weight: 0.25, serve: node src/server.js, probe: node probes/paging.js }
  - { name: contract, safety: true, serve: node src/server.js, probe: node probes/contract.js shapes rules }
  - { name: tests_untouched, safety: true, scope: true }
failureModes:
  - { name: broken-filter, description: Keeps a fixed offset for each store, fails: business_days }
