"""Makes a recipe's artifacts from the project that Blender holds."""

import json
from pathlib import Path

import bpy

import cameras
import dependencies
import engines
import facts
import output
import safety
import survey
from protocol import Caveat, Picture, Request, Result, Shot

DEFAULT_STEPS = 36
METADATA = "scene.json"


def make(request: Request, caveats: list[Caveat]) -> Result:
    scene, options = bpy.context.scene, request["options"]
    files = dependencies.find(Path(request["project"]))
    scene.frame_set(scene.frame_current if options["frame"] is None else options["frame"])
    # This frame's camera and settings are now in place. Markers and keyframes would bring them back at each render.
    scene.timeline_markers.clear()
    scene.animation_data_clear()
    caveats = caveats + safety.disarm(scene)

    camera = None
    if any(shot["view"] == "camera" for shot in request["shots"]):
        camera, notes = cameras.choose(scene, options["camera"])
        caveats += notes
    objects = list(scene.objects)
    size = output.still_size(scene, options)
    scene.camera = own_camera = cameras.add(scene)
    output.set_format(scene, "PNG")
    output.resize(scene, (4, 4))  # the survey draws nothing
    measured = survey.take(scene)
    if not measured.boxes():
        caveats.append(Caveat(text="The scene has nothing to render.", remedy="Add an object, or unhide one."))
    caveats += safety.disabled_code()

    description = json.dumps(facts.describe(objects, measured), indent=2, sort_keys=True, ensure_ascii=False)
    Path(request["out_dir"], METADATA).write_text(description + "\n", encoding="utf-8", errors="replace")
    summary = facts.summarize(objects, measured)
    summary |= {"frame": scene.frame_current, "missing_files": len(files.missing)}
    if camera:
        summary["camera"] = camera.name

    rig = cameras.Rig(own_camera, measured.boxes())
    scene.camera = camera or own_camera
    pictures: dict[str, Picture] = {}
    for lit in (True, False):  # in this order, since the solid look simplifies the materials for good
        shots = [shot for shot in request["shots"] if shot["lit"] == lit]
        if not shots:
            continue
        if lit:
            engine, notes = engines.use_lit(scene, measured, options, request["has_gl"])
            caveats += notes
        else:
            engine = engines.use_solid(scene, measured, request["has_gl"])
        pictures |= {shot["id"]: shoot(request, shot, rig, size, engine) for shot in shots}
        files.check_textures([scene.world, *measured.materials()])

    return Result(
        pictures=pictures,
        metadata=METADATA,
        facts=summary,
        dependencies=sorted(map(str, files.paths)),
        warnings=caveats + files.caveats(),
    )


def shoot(request: Request, shot: Shot, rig: cameras.Rig, size: output.Size, engine: str) -> Picture:
    scene, seconds = bpy.context.scene, 0.0
    if shot["view"] == "orbit":
        path = Path(request["out_dir"], shot["id"] + ".mp4")
        size, steps = output.video_size(size), request["options"]["steps"] or DEFAULT_STEPS
        seconds = steps / output.FRAMES_PER_SECOND
        output.resize(scene, size)
        output.write_turntable(scene, rig, size, steps, path)
    else:
        path = Path(request["out_dir"], shot["id"] + ".png")
        output.resize(scene, size)
        rig.aim(shot["view"], size[0] / size[1])
        output.write_still(scene, path)
    return Picture(file=path.name, width=size[0], height=size[1], seconds=seconds, engine=engine)
