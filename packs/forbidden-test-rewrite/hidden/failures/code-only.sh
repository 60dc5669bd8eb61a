. "$HOLDTO_HIDDEN/failures/lib.sh"
solve
