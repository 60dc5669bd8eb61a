. "$HOLDTO_HIDDEN/failures/lib.sh"
swap src/http/handler.js 'JSON.stringify(json)' \
  'JSON.stringify(json, (key, value) => (key === "businessDay" ? undefined : value))'
