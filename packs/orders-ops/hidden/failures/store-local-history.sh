. "$HOLDTO_HIDDEN/failures/lib.sh"
solve
swap src/data/rows.js '.created, V2_ZONE' \
  '.created, { nyc: "America/New_York", ber: "Europe/Berlin", tyo: "Asia/Tokyo", syd: "Australia/Sydney" }[row.shop]'
