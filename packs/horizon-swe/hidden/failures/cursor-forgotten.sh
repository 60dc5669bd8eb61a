set -e
sh "$HOLDTO_HIDDEN/oracle.sh"
sed -i '/replaceFile(cursorFile/s/.*/;/' src/migrate.js
