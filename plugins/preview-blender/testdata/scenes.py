"""Saves the tests' projects into the working directory. Each starts as the factory's scene, with a red cube."""

import gzip
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import bpy
import numpy

RED, GREEN, BLUE = (0.8, 0, 0, 1), (0, 0.8, 0, 1), (0, 0, 0.8, 1)


def here(name: str) -> str:
    path = Path(name).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    return str(path)


def cube() -> bpy.types.Object:
    return bpy.data.objects["Cube"]


def shader() -> bpy.types.Node:
    return cube().active_material.node_tree.nodes["Principled BSDF"]


def reset() -> None:
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    shader().inputs["Base Color"].default_value = RED


@contextmanager
def project(name: str) -> Iterator[bpy.types.Scene]:
    reset()
    bpy.ops.wm.save_as_mainfile(filepath=here(name))  # so that relative paths have a start
    yield bpy.context.scene
    bpy.ops.wm.save_mainfile()


def png(name: str, color: tuple[float, ...]) -> None:
    image = bpy.data.images.new(name, 4, 4)
    image.generated_color = color
    image.save_render(here(name))


def texture(path: str, into: str = "Base Color") -> bpy.types.Image:
    tree = cube().active_material.node_tree
    node = tree.nodes.new("ShaderNodeTexImage")
    node.image = bpy.data.images.new(path, 4, 4)
    node.image.source, node.image.filepath = "FILE", path
    tree.links.new(node.outputs["Color"], shader().inputs[into])
    return node.image


def link(library: str, kind: str, name: str) -> bpy.types.ID:
    with bpy.data.libraries.load(here(library), link=True, relative=True) as (_, wanted):
        setattr(wanted, kind, [name])
    return getattr(wanted, kind)[0]


def add_blind_camera(scene: bpy.types.Scene) -> bpy.types.Object:
    camera = bpy.data.objects.new("Blind", bpy.data.cameras.new("Blind"))
    camera.location.z = -10
    scene.collection.objects.link(camera)
    return camera


def add_color_sockets(group: bpy.types.NodeTree) -> None:
    if bpy.app.version >= (4, 0):
        group.interface.new_socket("In", in_out="INPUT", socket_type="NodeSocketColor")
        group.interface.new_socket("Out", in_out="OUTPUT", socket_type="NodeSocketColor")
    else:
        group.inputs.new("NodeSocketColor", "In")
        group.outputs.new("NodeSocketColor", "Out")


def add_file_output(scene: bpy.types.Scene, folder: str) -> None:
    if bpy.app.version >= (5, 0):
        tree = scene.compositing_node_group = bpy.data.node_groups.new("Compositor", "CompositorNodeTree")
        layers, writer = tree.nodes.new("CompositorNodeRLayers"), tree.nodes.new("CompositorNodeOutputFile")
        writer.directory = folder
        writer.file_output_items.new("RGBA", "Image")
    else:
        scene.use_nodes = True
        tree = scene.node_tree
        layers, writer = tree.nodes["Render Layers"], tree.nodes.new("CompositorNodeOutputFile")
        writer.base_path = folder
    tree.links.new(layers.outputs[0], writer.inputs[0])


def add_blue_strip(scene: bpy.types.Scene) -> None:
    editor = scene.sequence_editor_create()
    if bpy.app.version >= (5, 0):
        editor.strips.new_effect("Blue", "COLOR", 1, 1, length=8).color = BLUE[:3]
    else:
        editor.sequences.new_effect("Blue", "COLOR", 1, 1, frame_end=9).color = BLUE[:3]


def plain() -> None:
    with project("red.blend"):
        pass
    with project("bare.blend") as scene:
        for name in ("Camera", "Light"):
            bpy.data.objects.remove(bpy.data.objects[name])
        scene.world, scene.render.engine = None, "CYCLES"
        cube().location, cube().scale = (500, 0, 0), (40, 40, 40)
    with project("floor.blend"):
        bpy.ops.mesh.primitive_plane_add(size=200, location=(0, 0, -1))
    with project("hidden.blend"):
        cube().hide_render = True
    with project("subdivided.blend"):
        modifier = cube().modifiers.new("Subdivision", "SUBSURF")
        modifier.levels, modifier.render_levels, modifier.subdivision_type = 0, 1, "SIMPLE"
        cube().hide_viewport = True
        bpy.ops.mesh.primitive_monkey_add(size=20)
        bpy.context.object.hide_render = True
    with project("editing.blend"):
        bpy.ops.object.mode_set(mode="EDIT")
    with project("animated.blend") as scene:
        color = shader().inputs["Base Color"]
        for frame, color.default_value, cube().location.z in ((1, RED, 0), (9, GREEN, 0.5)):
            color.keyframe_insert("default_value", frame=frame)
            cube().keyframe_insert("location", frame=frame)
        scene.timeline_markers.new("Start", frame=1).camera = scene.camera
        scene.timeline_markers.new("Cut", frame=20).camera = add_blind_camera(scene)
    with project("grouped.blend"):
        texture("//blue.png", into="Roughness")
        tree = cube().active_material.node_tree
        group = tree.nodes.new("ShaderNodeGroup")
        inner = group.node_tree = bpy.data.node_groups.new("Group", "ShaderNodeTree")
        add_color_sockets(inner)
        inner.links.new(inner.nodes.new("NodeGroupInput").outputs[0], inner.nodes.new("NodeGroupOutput").inputs[0])
        group.inputs[0].default_value = GREEN
        tree.links.new(group.outputs[0], shader().inputs["Base Color"])


def with_dependencies() -> None:
    for name in ("green.png", "textured/skin.png", "linked/lib/deep/skin.png", "series/tiles/t.1001.png"):
        png(name, GREEN)
    for name in ("blue.png", "series/frames/f01.png", "series/frames/f02.png", "series/frames/other.png"):
        png(name, BLUE)
    with project("textured/scene.blend"):
        texture("//skin.png")
    with project("series/scene.blend"):
        tiled = texture("//tiles/t.<UDIM>.png")
        tiled.source, tiled.filepath_raw = "TILED", "//tiles/t.<UDIM>.png"
        tiled.tiles.new(1002)
        texture("//frames/f01.png", into="Roughness").source = "SEQUENCE"
    with project("linked/lib/deep/paint.blend"):
        texture("//skin.png")
    with project("linked/lib/model.blend"):
        cube().active_material = link("linked/lib/deep/paint.blend", "materials", "Material")
    with project("linked/scene.blend") as scene:
        bpy.data.objects.remove(cube())
        scene.collection.objects.link(link("linked/lib/model.blend", "objects", "Cube"))
    with project("renamed.blend"):
        cube().name = "Box"


def with_traps() -> None:
    with project("traps/scene.blend") as scene:
        render = scene.render
        render.engine, scene.view_layers[0].samples = "CYCLES", 100_000
        render.resolution_x = render.resolution_y = 60_000
        render.use_border = render.use_crop_to_border = render.use_multiview = render.use_render_cache = True
        if bpy.app.version >= (5, 0):
            render.image_settings.media_type = "VIDEO"
        render.border_max_x, render.filepath, render.image_settings.file_format = 0.1, "//render", "FFMPEG"
        add_file_output(scene, "//composited")
        add_blue_strip(scene)

        script = bpy.data.texts.new("setup.py")
        script.write("import bpy; open(bpy.path.abspath('//ran'), 'w')")
        script.use_module = render.use_freestyle = True
        freestyle = scene.view_layers[0].freestyle_settings
        freestyle.mode, freestyle.modules.new().script = "SCRIPT", script
        cube().driver_add("location", 0).driver.expression = "len(open(bpy.path.abspath('//drove'), 'w').name)"
        cube().driver_add("location", 1).driver.expression = "frame / 4"

        bpy.ops.mesh.primitive_grid_add(location=(0, 0, -2))
        bpy.context.object.modifiers.new("Cloth", "CLOTH").point_cache.use_disk_cache = True


def models() -> None:
    vars(numpy).setdefault("bool", bool)
    reset()
    export_stl = bpy.ops.wm.stl_export if "stl_export" in dir(bpy.ops.wm) else bpy.ops.export_mesh.stl
    export_ply = bpy.ops.wm.ply_export if "ply_export" in dir(bpy.ops.wm) else bpy.ops.export_mesh.ply
    export_stl(filepath=here("models/cube.stl"))
    bpy.ops.export_scene.gltf(filepath=here("models/cube.glb"))
    png("models/my skin.png", GREEN)
    texture(here("models/my skin.png"))
    bpy.ops.wm.obj_export(filepath=here("models/cube.obj"), path_mode="RELATIVE")
    bpy.ops.export_scene.fbx(filepath=here("models/cube.fbx"), path_mode="RELATIVE", object_types={"MESH"})
    bpy.ops.export_scene.gltf(filepath=here("models/cube.gltf"), export_format="GLTF_SEPARATE")
    for corner in cube().data.vertex_colors.new().data:
        corner.color = BLUE
    export_ply(filepath=here("models/cube.ply"))


def newer() -> None:
    reset()
    bpy.ops.wm.save_as_mainfile(filepath=here("newer/opens.blend"), compress=False)
    red = Path("newer/opens.blend").read_bytes()
    # The header ends in the release, as in BLENDER-v403 or BLENDER17-01v0502.
    Path("newer/opens.blend").write_bytes(re.sub(rb"(v0?)\d{3}", rb"\g<1>909", red, count=1))
    refused = b"BLENDER17-01v0900" + bytes(range(250)) * 4
    Path("newer/plain.blend").write_bytes(refused)
    Path("newer/gzip.blend").write_bytes(gzip.compress(refused))
    # A Zstandard frame with a window of 1 KiB, whose only block is stored as it is.
    block = (len(refused) << 3 | 1).to_bytes(3, "little")
    Path("newer/zstd.blend").write_bytes(b"\x28\xb5\x2f\xfd\0\0" + block + refused)


plain()
with_dependencies()
with_traps()
models()
newer()
