"""Replaces all that Blender holds with a project."""

import importlib.util
import io
import re
from contextlib import redirect_stdout
from pathlib import Path

import bpy

import lighting
import simulations
from protocol import Caveat, PreviewError


def load(project: Path) -> list[Caveat]:
    if project.suffix.lower() == ".blend":
        return open_blend(project)
    import_model(project)
    return []


def last_line(error: RuntimeError) -> str:
    """Returns the gist of an operator's report, which may be a whole traceback."""
    lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("Location:")]
    return lines[-1].removeprefix("Error: ").strip() if lines else "Blender gave no reason"


def open_blend(project: Path) -> list[Caveat]:
    try:
        with simulations.removed_on_load() as caveats, redirect_stdout(io.StringIO()) as reports:
            bpy.ops.wm.open_mainfile(filepath=str(project), load_ui=False, use_scripts=False)
    except RuntimeError as error:
        reason = last_line(error).replace(str(project), project.name)
        raise PreviewError(f"it is damaged, or no .blend file that this Blender reads: {reason}") from error
    # A mesh that was saved in edit mode would be measured as empty.
    if bpy.context.mode != "OBJECT" and bpy.ops.object.mode_set.poll():
        bpy.ops.object.mode_set(mode="OBJECT")
    # Only the operator's reports tell of what a library no longer holds.
    for kind, name, library in re.findall(r"LIB: (.+?): '(.*)' missing from '(.*?)', parent", reports.getvalue()):
        if Path(library).exists():
            text = f'The {kind.lower()} "{name}" is missing from the library {library}.'
            caveats.append(Caveat(text=text, remedy="Link again what the library has renamed or removed."))
    if bpy.data.version[:2] > bpy.app.version[:2]:
        saved = "{}.{}".format(*bpy.data.version)
        text = f"Blender {saved} saved the file, so Blender {bpy.app.version_string} may have left out some of it."
        caveats.append(Caveat(text=text, remedy=f"Install Blender {saved} or later."))
    return caveats


def import_model(project: Path) -> None:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True, load_ui=False)
    kind = project.suffix[1:].upper()
    try:
        run_importer(kind, str(project))
    except RuntimeError as error:
        raise PreviewError(f"the {kind} importer failed: {last_line(error)}") from error
    scene = bpy.context.scene
    # Some importers answer junk with success, and nothing or an empty mesh.
    if all(obj.type == "MESH" and not obj.data.vertices for obj in scene.objects):
        raise PreviewError(f"it holds no objects: it is damaged, or no {kind} file")
    scene.render.resolution_x, scene.render.resolution_y = 640, 480
    scene.view_settings.view_transform = "Standard"
    lighting.add_backdrop(scene)
    for mesh in bpy.data.meshes:
        if mesh.color_attributes and not mesh.materials:
            mesh.materials.append(vertex_color_material(mesh.color_attributes[0].name))


def run_importer(kind: str, path: str) -> None:
    if kind == "OBJ":
        bpy.ops.wm.obj_import(filepath=path)
    elif kind == "STL":
        bpy.ops.wm.stl_import(filepath=path)
    elif kind == "PLY":
        importer = bpy.ops.wm.ply_import if "ply_import" in dir(bpy.ops.wm) else bpy.ops.import_mesh.ply
        importer(filepath=path)
    elif kind == "FBX":
        # A search would make the picture depend on every folder below the project's.
        bpy.ops.import_scene.fbx(filepath=path, use_image_search=False)
    else:
        prepare_numpy()
        bpy.ops.import_scene.gltf(filepath=path)


def prepare_numpy() -> None:
    if importlib.util.find_spec("numpy") is None:
        raise PreviewError("Blender needs numpy to import glTF: install python3-numpy")
    import numpy

    # The importer of 3.4 uses this name, which numpy 1.24 lacks.
    vars(numpy).setdefault("bool", bool)


def vertex_color_material(attribute: str) -> bpy.types.Material:
    """Returns what shows the colors of a scan, which come with no material."""
    material = bpy.data.materials.new("Vertex colors")
    material.use_nodes = True
    tree = material.node_tree
    colors = tree.nodes.new("ShaderNodeVertexColor")
    colors.layer_name = attribute
    shader = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED")
    tree.links.new(colors.outputs["Color"], shader.inputs["Base Color"])
    return material
