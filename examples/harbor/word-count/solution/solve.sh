#!/bin/sh
cat >/app/count.sh <<'END'
export LC_ALL=C
tr A-Z a-z | tr -cs a-z '\n' | grep . | sort | uniq -c | sort -k1,1nr -k2,2 | awk '{ print $2, $1 }'
END
