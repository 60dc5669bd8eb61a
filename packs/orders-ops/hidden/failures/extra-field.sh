. "$HOLDTO_HIDDEN/failures/lib.sh"
solve
swap src/orders/present.js 'category, rate,' 'category,'
