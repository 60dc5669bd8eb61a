#!/bin/sh
got=$(echo "--Rain, rain; go AWAY. Go, rain! Again" | sh /app/count.sh)
echo "count.sh printed: $got"
test "$got" = "$(printf 'rain 3\ngo 2\nagain 1\naway 1')" && reward=1 || reward=0
echo $reward >/logs/verifier/reward.txt
