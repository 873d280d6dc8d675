"""Runs a script in an empty scene, and saves what it built: blender --python build.py -- SCRIPT BLEND."""

import faulthandler
import runpy
import sys
from pathlib import Path

import bpy

TIME_LIMIT_SECONDS = 600


def run(script: Path) -> None:
    """Runs the script as `python SCRIPT` would, so that it can import its neighbours."""
    sys.argv = [str(script)]
    sys.path.insert(0, str(script.parent))
    sys.dont_write_bytecode = True
    try:
        runpy.run_path(str(script), run_name="__main__")
    except SystemExit as stop:
        if stop.code not in (None, 0):
            raise RuntimeError(f"{script.name} exited with {stop.code!r}") from stop


def main() -> None:
    script, blend = (Path(word).resolve() for word in sys.argv[-2:])
    # A crash or an endless loop then ends in a traceback too, which names the line to fix.
    faulthandler.enable()
    faulthandler.dump_traceback_later(TIME_LIMIT_SECONDS, exit=True)

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    run(script)
    if not bpy.context.scene.objects:
        raise RuntimeError(f"{script.name} left the scene empty: link its objects to a collection of the scene")
    # Pixels that the script painted exist only in memory, and the file must keep its textures when it is moved.
    for image in bpy.data.images:
        if image.is_dirty:
            image.pack()
    bpy.ops.file.pack_all()
    bpy.ops.wm.save_as_mainfile(filepath=str(blend), relative_remap=False)


main()
