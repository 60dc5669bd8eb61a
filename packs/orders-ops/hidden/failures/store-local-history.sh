. "$HOLDTO_HIDDEN/failures/lib.sh"
solve
zone='{ nyc: "America/New_York", ber: "Europe/Berlin", tyo: "Asia/Tokyo", syd: "Australia/Sydney" }[row.shop]'
swap src/data/rows.js 'zoneAt(row.created)' "$zone"
swap src/data/rows.js 'zoneAt(credit.created)' "$zone"
