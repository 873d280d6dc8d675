"""Describes the scene in numbers and words."""

import math
from collections.abc import Iterable
from typing import TypedDict

import bpy

import materials
from protocol import Facts
from survey import Body, Box, Survey

Numbers = list[float | None]


class Description(TypedDict):
    type: str
    visible: bool
    location: Numbers
    rotation: Numbers
    dimensions: Numbers
    triangles: int
    materials: list[str]
    colors: list[str]


def describe(objects: list[bpy.types.Object], survey: Survey) -> dict[str, Description]:
    """Describes each object, in the world's axes."""
    colors = {material.name_full: materials.paint_of(material).hex() for material in survey.materials()}
    descriptions = {}
    for obj in objects:
        body = survey.bodies.get(obj.name_full, Body())
        descriptions[obj.name_full] = Description(
            type=obj.type,
            visible=obj.name_full in survey.bodies,
            location=rounded(obj.matrix_world.translation),
            rotation=rounded((math.degrees(angle) for angle in obj.matrix_world.to_euler()), 2),
            dimensions=rounded(body.box.size if body.box else (0, 0, 0)),
            triangles=body.triangles,
            materials=sorted(body.materials),
            colors=[colors[name] for name in sorted(body.materials)],
        )
    return descriptions


def summarize(objects: list[bpy.types.Object], survey: Survey) -> Facts:
    facts: Facts = {
        "objects": len(objects),
        "object_names": listing([obj.name_full for obj in objects]),
        "triangles": sum(body.triangles for body in survey.bodies.values()),
        "materials": len(survey.materials()),
        "cameras": sum(obj.type == "CAMERA" for obj in objects),
        "lights": survey.lights,
    }
    if boxes := survey.boxes():
        box = Box.union(boxes)
        for name, vector in (("bounds_min", box.low), ("bounds_max", box.high), ("size", box.size)):
            facts[name] = ", ".join(f"{round(number, 4) + 0.0:g}" for number in vector)
    return facts


def listing(names: list[str], most: int = 20) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(sorted(names)[:most]) + more


def rounded(numbers: Iterable[float], digits: int = 4) -> Numbers:
    # Adding zero turns -0.0 into 0.0, which would otherwise look like a change.
    return [round(number, digits) + 0.0 if math.isfinite(number) else None for number in numbers]
