"""Lights a scene that has no light of its own."""

import math

import bpy
from mathutils import Euler

import materials
from survey import Survey

BACKDROP = (0.16, 0.17, 0.19)  # both black and white stand out against it


def is_lit(scene: bpy.types.Scene, survey: Survey) -> bool:
    # In Eevee a glowing surface lights nothing else.
    glow = scene.render.engine == "CYCLES" and any(map(materials.glows, survey.materials()))
    return survey.lights > 0 or glow or (scene.world is not None and shines(scene.world))


def shines(world: bpy.types.World) -> bool:
    """Says whether a world is more than the dim gray that Blender starts with."""
    bright = 0.2
    if not materials.surface(world):
        return bool(max(world.color) > bright)
    return any(
        color.is_linked or strength.is_linked or max(color.default_value[:3]) * strength.default_value > bright
        for color, strength, *_ in (node.inputs for node in world.node_tree.nodes if node.type == "BACKGROUND")
    )


def add_backdrop(scene: bpy.types.Scene, brightness: float = 1) -> None:
    color = [channel * brightness for channel in BACKDROP]
    scene.world = bpy.data.worlds.new("Preview world")
    scene.world.color = color
    if socket := materials.surface(scene.world):  # from 5.0 every world has nodes
        socket.links[0].from_node.inputs["Color"].default_value = (*color, 1)


def add_lights(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    """Adds a key light over the camera's left shoulder and a fill light on its right, which stay with it."""
    lights = []
    for strength, down, aside in ((2.4, 30, -45), (0.4, 0, 50)):
        light = bpy.data.objects.new("Preview light", bpy.data.lights.new("Preview light", "SUN"))
        light.data.energy = strength
        light.data.angle = math.radians(10)
        light.rotation_euler = Euler((math.radians(-down), math.radians(aside), 0))
        light.parent = scene.camera
        scene.collection.objects.link(light)
        lights.append(light)
    return lights
