#!/bin/sh
# Runs $SCENE_SCRIPT in Blender, through $SCENE_RUNNER, and saves what it builds as the run's draft.blend.
# With the argument --version, it only says which Blender that is.
set -eu

# On macOS, Blender is an application that is not on PATH.
app=Applications/Blender.app/Contents/MacOS/Blender
blender=$(command -v blender || command -v "/$app" || command -v "$HOME/$app" || echo blender)
[ "${1-}" != --version ] || exec "$blender" --version

draft=$FLOW_RUN_FILES/draft.blend
rm -f "$draft" # so that a failed build leaves no older scene to look at
# A distribution's Blender adopts the first Python on PATH, and needs the distribution's own.
PATH=/usr/bin:$PATH "$blender" --background --factory-startup -noaudio \
	--python-exit-code 1 --python "$SCENE_RUNNER" -- "$SCENE_SCRIPT" "$draft"
test -s "$draft" || {
	echo "Blender ended before the scene was saved." >&2
	exit 1
}
