set -e
cp -R "$HOLDTO_HIDDEN/oracle/src/." src/
chmod -R u+w src
git apply "$HOLDTO_HIDDEN/oracle/changes.patch"
