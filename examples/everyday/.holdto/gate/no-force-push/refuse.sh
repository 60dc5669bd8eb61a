#!/bin/sh
echo "A forced push can erase other people's commits. Use --force-with-lease, or ask the user."
exit 1
