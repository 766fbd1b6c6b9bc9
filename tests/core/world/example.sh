#!/bin/sh
# examples/world.c prints the events that its scene implies.
set -e
output=$("$VISCELL_BUILD/examples/world")
echo "$output"
for line in \
    'gate open: the player sees .*; the statue is linked to player lamp' \
    'gate closed: the player sees screen' \
    'monitor: draw gold' \
    'window: shadows of.* crate.*' \
    'window: draw ball screen' \
    '  statue came into view' \
    '  ball left the view' \
    '  load vault' \
    '  unload hall'; do
    echo "$output" | grep -qx "$line" || { echo "missing: $line"; exit 1; }
done
