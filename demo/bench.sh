#!/bin/sh
# Whole frames of the school, with culling and without.
set -- "$VISCELL_BUILD/viscell-demo" --bench 4 --size 640x360
echo
if [ -n "$DISPLAY$WAYLAND_DISPLAY" ]; then
    exec "$@"
elif command -v xvfb-run >/dev/null; then
    exec xvfb-run -a "$@"
fi
echo "Whole frames are not timed: there is no display, and no xvfb-run."
