. "$HOLDTO_HIDDEN/failures/lib.sh"
solve
swap src/orders/query.js 'businessDay(order.placedAt, reference.stores.get(order.store))' \
  'new Date(Date.parse(order.placedAt) + { nyc: -5, ber: 1, tyo: 9, syd: 11 }[order.store] * 3_600_000).toISOString().slice(0, 10)'
