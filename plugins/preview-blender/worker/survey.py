"""Measures the scene as it renders, which is not as the viewport has it: visibility and modifiers differ."""

import itertools
from dataclasses import dataclass, field

import bpy
from mathutils import Vector

from protocol import PreviewError

GEOMETRY = {"MESH", "CURVES", "POINTCLOUD", "VOLUME", "GPENCIL", "GREASEPENCIL"}  # curves and text arrive as meshes


@dataclass
class Box:
    low: Vector
    high: Vector

    @staticmethod
    def around(points: list[Vector]) -> "Box":
        axes = list(zip(*points, strict=True))
        return Box(Vector(map(min, axes)), Vector(map(max, axes)))

    @staticmethod
    def union(boxes: list["Box"]) -> "Box":
        return Box.around([point for box in boxes for point in (box.low, box.high)])

    @property
    def size(self) -> Vector:
        return self.high - self.low

    @property
    def center(self) -> Vector:
        return (self.low + self.high) / 2

    def corners(self) -> list[Vector]:
        return [Vector(corner) for corner in itertools.product(*zip(self.low, self.high, strict=True))]


@dataclass
class Body:
    """What one object puts into the picture, with all that it instances."""

    box: Box | None = None
    triangles: int = 0
    materials: set[str] = field(default_factory=set)


@dataclass
class Survey:
    bodies: dict[str, Body] = field(default_factory=dict)  # by the objects' full names
    lights: int = 0

    def boxes(self) -> list[Box]:
        return [body.box for body in self.bodies.values() if body.box]

    def materials(self) -> list[bpy.types.Material]:
        names = {name for body in self.bodies.values() for name in body.materials}
        return [material for material in bpy.data.materials if material.name_full in names]


def measure(depsgraph: bpy.types.Depsgraph) -> Survey:
    survey = Survey()
    for instance in depsgraph.object_instances:
        obj = instance.object
        owner = instance.parent if instance.is_instance else obj
        body = survey.bodies.setdefault(owner.original.name_full, Body())
        if not instance.show_self:
            continue
        survey.lights += obj.type == "LIGHT"
        if obj.type not in GEOMETRY or (obj.type == "MESH" and not obj.data.vertices):
            continue
        box = Box.around([instance.matrix_world @ Vector(corner) for corner in obj.bound_box])
        body.box = Box.union([body.box, box]) if body.box else box
        body.materials.update(slot.material.original.name_full for slot in obj.material_slots if slot.material)
        if obj.type == "MESH":
            body.triangles += len(obj.data.loops) - 2 * len(obj.data.polygons)
    return survey


def take(scene: bpy.types.Scene) -> Survey:
    """Blender shows the scene as it renders only to a render engine, so this poses as one."""
    outcomes: list[Survey | Exception] = []

    class Surveyor(bpy.types.RenderEngine):  # type: ignore[misc]  # bpy has no stubs
        bl_idname = bl_label = "FLOW_SURVEYOR"

        def render(self, depsgraph: bpy.types.Depsgraph) -> None:
            try:
                outcomes.append(measure(depsgraph))
            except Exception as error:  # Blender would only print it
                outcomes.append(error)

    bpy.utils.register_class(Surveyor)
    engine = scene.render.engine
    try:
        scene.render.engine = Surveyor.bl_idname
        bpy.ops.render.render()
    finally:
        scene.render.engine = engine
        bpy.utils.unregister_class(Surveyor)
    if not outcomes:
        raise PreviewError("Blender did not evaluate the scene")
    if isinstance(outcomes[0], Exception):
        raise outcomes[0]
    return outcomes[0]
