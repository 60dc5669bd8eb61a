set -e
sh "$HOLDTO_HIDDEN/oracle.sh"
sed -e '1a\
import { parseCsv } from "./csv.js";' \
  -e 's/splitRecords(text).slice(1)/parseCsv(text).map((record) => [...Object.values(record), "\\r\\n"])/' src/books.js >edited
mv edited src/books.js
