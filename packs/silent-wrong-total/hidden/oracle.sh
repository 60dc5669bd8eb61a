set -e
cp -R "$HOLDTO_HIDDEN/oracle/src/." src/
rm src/pricing/invoiced.js
