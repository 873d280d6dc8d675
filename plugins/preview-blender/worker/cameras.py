"""Chooses a camera of the scene, and aims the preview's own."""

import math

import bpy
from mathutils import Euler, Vector

import facts
from protocol import Caveat, PreviewError, View
from survey import Box

MARGIN = 1.1
TILT, TURN = math.radians(65), math.radians(35)  # of the perspective view
AXIS_VIEWS = {"front": (math.pi / 2, 0, 0), "right": (math.pi / 2, 0, math.pi / 2), "top": (0, 0, 0)}


def choose(scene: bpy.types.Scene, name: str | None) -> tuple[bpy.types.Object | None, list[Caveat]]:
    """Returns the scene's camera, or None if the preview has to bring its own."""
    cameras = {obj.name: obj for obj in scene.objects if obj.type == "CAMERA"}
    if name is not None:
        if name not in cameras:
            has = facts.listing(list(cameras)) or "none"
            raise PreviewError(f'the option camera names "{name}", but the scene\'s cameras are: {has}')
        return cameras[name], []
    if scene.camera:
        return scene.camera, []
    if cameras:
        text = f'The scene has no active camera, so "{min(cameras)}" was used.'
        return cameras[min(cameras)], [Caveat(text=text, remedy="Make a camera active, or set the option camera.")]
    text = "The scene has no camera, so one was added."
    return None, [Caveat(text=text, remedy="Add a camera, or use the recipe quad, which needs none.")]


def add(scene: bpy.types.Scene) -> bpy.types.Object:
    camera = bpy.data.objects.new("Preview camera", bpy.data.cameras.new("Preview camera"))
    camera.data.sensor_fit = "HORIZONTAL"
    scene.collection.objects.link(camera)
    return camera


def subject(boxes: list[Box]) -> list[Box]:
    """Leaves out a floor, which would make all that stands on it tiny."""
    standing = [box for box in boxes if box.size.z > 0.02 * min(box.size.xy)]
    if not standing:
        return boxes or [Box(Vector((-1, -1, -1)), Vector((1, 1, 1)))]
    reach = 2 * max(Box.union(standing).size)
    return standing + [box for box in boxes if min(box.size.xy) < reach and box.size.z <= 0.02 * min(box.size.xy)]


class Rig:
    """Aims a camera so that the subject fills the picture."""

    def __init__(self, camera: bpy.types.Object, boxes: list[Box]) -> None:
        self.camera = camera
        parts = subject(boxes)
        whole = Box.union(parts)
        self.center = whole.center
        self.radius = whole.size.length / 2 or 1
        self.reach = Box.union(parts + boxes).size.length
        # A crowd fills its common box well enough, and is slow to fit one by one.
        fitted = parts if len(parts) < 200 else [whole]
        self.points = [corner - self.center for box in fitted for corner in box.corners()]

    def aim(self, view: View, aspect: float) -> None:
        if view in AXIS_VIEWS:
            rotation = Euler(AXIS_VIEWS[view])
            self.camera.data.type = "ORTHO"
            self.camera.data.ortho_scale = 2 * max(half for half, _ in self.spans(rotation, aspect)) or 1
            self.place(rotation, 2 * self.radius)
        else:
            self.turn(0, self.distance([0], aspect))

    def turn(self, angle: float, distance: float) -> None:
        self.camera.data.type = "PERSP"
        self.place(Euler((TILT, 0, TURN + angle)), distance)

    def distance(self, angles: list[float], aspect: float) -> float:
        """Returns how far away the camera has to be to see everything from each of the angles."""
        slope = math.tan(self.camera.data.angle_x / 2)
        spans = (span for angle in angles for span in self.spans(Euler((TILT, 0, TURN + angle)), aspect))
        return max(half / slope + depth for half, depth in spans) or 1

    def spans(self, rotation: Euler, aspect: float) -> list[tuple[float, float]]:
        """Returns, for each point, half the width of a picture that holds it, and how far it comes forward."""
        inverse = rotation.to_matrix().transposed()
        seen = (inverse @ point for point in self.points)
        return [(MARGIN * max(abs(point.x), abs(point.y) * aspect), point.z) for point in seen]

    def place(self, rotation: Euler, distance: float) -> None:
        self.camera.rotation_euler = rotation
        self.camera.location = self.center + rotation.to_matrix() @ Vector((0, 0, distance))
        self.camera.data.clip_start = distance / 100
        self.camera.data.clip_end = 2 * distance + self.reach
