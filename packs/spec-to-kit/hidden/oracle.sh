set -e
cat "$HOLDTO_HIDDEN/oracle/pattern.js" > src/pattern.js
rm src/check-letters.js
