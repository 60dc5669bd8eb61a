cp -R "$HOLDTO_HIDDEN/oracle/src/." src/
