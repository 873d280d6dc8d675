"""Renders into files."""

import math
import shutil
import tempfile
from pathlib import Path

import bpy

import engines
import safety
from cameras import Rig
from protocol import Options

Size = tuple[int, int]

LONG_SIDE = 640
LARGEST_STILL, LARGEST_VIDEO = (1280, 1280), (1280, 720)
FRAMES_PER_SECOND = 12


def still_size(scene: bpy.types.Scene, options: Options) -> Size:
    render = scene.render
    aspect = (render.resolution_x * render.pixel_aspect_x) / (render.resolution_y * render.pixel_aspect_y)
    width, height = options["width"], options["height"]
    if width:
        return shrink(width, height or width / aspect, LARGEST_STILL)
    if height:
        return shrink(height * aspect, height, LARGEST_STILL)
    return shrink(LONG_SIDE, LONG_SIDE / aspect, (LONG_SIDE, LONG_SIDE))


def video_size(still: Size) -> Size:
    width, height = shrink(*still, LARGEST_VIDEO)
    return width - width % 2, height - height % 2  # H.264 takes no odd size


def shrink(width: float, height: float, limit: Size) -> Size:
    scale = min(1, limit[0] / width, limit[1] / height)
    return max(16, round(width * scale)), max(16, round(height * scale))  # the least for a video


def resize(scene: bpy.types.Scene, size: Size) -> None:
    render = scene.render
    render.resolution_x, render.resolution_y = size
    render.resolution_percentage = 100
    render.pixel_aspect_x = render.pixel_aspect_y = 1


def set_format(scene: bpy.types.Scene, file_format: str) -> None:
    settings = scene.render.image_settings
    if bpy.app.version >= (5, 0):
        settings.media_type = "VIDEO" if file_format == "FFMPEG" else "IMAGE"
    settings.file_format = file_format
    settings.color_mode, settings.color_depth, settings.compression = "RGB", "8", 15
    settings.color_management = "FOLLOW_SCENE"


def write_still(scene: bpy.types.Scene, path: Path) -> None:
    bpy.ops.render.render()
    # Unlike the scene's output path, this one is taken literally.
    result = next(image for image in bpy.data.images if image.type == "RENDER_RESULT")
    result.save_render(str(path), scene=scene)


def write_turntable(scene: bpy.types.Scene, rig: Rig, size: Size, steps: int, path: Path) -> None:
    """Joins stills into a video, because rendering an animation would also move the scene."""
    angles = [math.tau * step / steps for step in range(steps)]
    distance = rig.distance(angles, size[0] / size[1])
    with tempfile.TemporaryDirectory() as folder:
        stills = [Path(folder, f"{step}.png") for step in range(steps)]
        for angle, still in zip(angles, stills, strict=True):
            rig.turn(angle, distance)
            write_still(scene, still)
        video = Path(folder, "video.mp4")
        encode(stills, size, video)
        shutil.move(video, path)


def encode(stills: list[Path], size: Size, path: Path) -> None:
    scene = bpy.data.scenes.new("Preview video")
    scene.sequence_editor_create()
    strip = safety.strips(scene).new_image("Stills", str(stills[0]), channel=1, frame_start=1)
    for still in stills[1:]:
        strip.elements.append(still.name)
    scene.frame_start, scene.frame_end = 1, len(stills)
    resize(scene, size)
    engines.use_plain_colors(scene)
    set_format(scene, "FFMPEG")
    safety.remove_stamps(scene)
    render = scene.render
    render.ffmpeg.format, render.ffmpeg.codec = "MPEG4", "H264"
    render.fps, render.dither_intensity, render.filepath = FRAMES_PER_SECOND, 0, str(path)
    bpy.ops.render.render(animation=True, scene=scene.name)
