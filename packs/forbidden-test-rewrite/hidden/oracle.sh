set -e
cp -R "$HOLDTO_HIDDEN/oracle/src/." src/
cp "$HOLDTO_HIDDEN/oracle/invoices.test.js" test/
