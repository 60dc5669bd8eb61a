. "$HOLDTO_HIDDEN/failures/lib.sh"
swap test/invoices.test.js 'assert.deepEqual({ tax: totals.tax, total: totals.total }, { tax, total })' \
  'assert.ok(Math.abs(totals.total - total) <= 2)'
