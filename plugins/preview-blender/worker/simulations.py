"""Removes the simulations that would write their caches beside the project as soon as Blender evaluated them."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy

from protocol import Caveat


@contextmanager
def removed_on_load() -> Iterator[list[Caveat]]:
    """Opening a file evaluates it, and only a handler gets in before that."""
    caveats: list[Caveat] = []

    def handle(*_: object) -> None:
        caveats.extend(remove_unbaked())

    bpy.app.handlers.load_post.append(bpy.app.handlers.persistent(handle))
    try:
        yield caveats
    finally:
        bpy.app.handlers.load_post.remove(handle)


def remove_unbaked() -> Iterator[Caveat]:
    for obj in bpy.data.objects:
        for modifier in list(obj.modifiers):
            if writes_to_disk(modifier):
                text = f'The simulation "{modifier.name}" of "{obj.name}" is left out, because it would write files.'
                obj.modifiers.remove(modifier)
                yield Caveat(text=text, remedy="Bake the simulation.")


def writes_to_disk(modifier: bpy.types.Modifier) -> bool:
    if modifier.type == "FLUID":
        return bool(modifier.fluid_type == "DOMAIN" and modifier.domain_settings.cache_type == "REPLAY")
    return any(cache.use_disk_cache and not cache.is_baked for cache in point_caches(modifier))


def point_caches(modifier: bpy.types.Modifier) -> list[bpy.types.PointCache]:
    if modifier.type in ("CLOTH", "SOFT_BODY"):
        return [modifier.point_cache]
    if modifier.type == "PARTICLE_SYSTEM":
        return [modifier.particle_system.point_cache]
    if modifier.type == "DYNAMIC_PAINT" and modifier.canvas_settings:
        return [surface.point_cache for surface in modifier.canvas_settings.canvas_surfaces]
    return []
