"""Keeps someone else's scene from running code, writing files or replacing the picture, and says what that cost."""

from collections.abc import Iterator

import bpy

from protocol import Caveat

# Compositor nodes that leave the picture as it is.
NEUTRAL_NODES = {"R_LAYERS", "COMPOSITE", "GROUP_OUTPUT", "VIEWER", "OUTPUT_FILE", "FRAME", "REROUTE"}


def disarm(scene: bpy.types.Scene) -> list[Caveat]:
    render = scene.render
    left_out = []
    if render.use_compositing and any(node.type not in NEUTRAL_NODES for node in compositor_nodes(scene)):
        left_out.append("The compositor's effects are left out.")
    if render.use_sequencer and scene.sequence_editor and any(s.type != "SOUND" for s in strips(scene)):
        left_out.append("The sequencer's strips are left out.")
    render.use_compositing = render.use_sequencer = False

    # These two run code even while Blender's scripts are off.
    if render.use_freestyle and any(layer.freestyle_settings.mode == "SCRIPT" for layer in scene.view_layers):
        left_out.append("Freestyle's lines are left out, because scripts draw them.")
        render.use_freestyle = False
    if scene.cycles.shading_system:
        left_out.append("Open Shading Language scripts were not run.")
        scene.cycles.shading_system = False

    render.use_border = render.use_multiview = render.use_persistent_data = render.film_transparent = False
    render.use_render_cache = False
    remove_stamps(scene)

    # Without the compositor, only one layer can show.
    used = [layer for layer in scene.view_layers if layer.use] or [bpy.context.view_layer]
    if len(used) > 1:
        left_out.append(f'Only the view layer "{used[0].name}" is shown.')
    render.use_single_layer = False
    for layer in scene.view_layers:
        layer.use = layer == used[0]
    return [Caveat(text=text, remedy="") for text in left_out]


def remove_stamps(scene: bpy.types.Scene) -> None:
    """The stamps would put the project's path and the time into each file, so that equal clips would differ."""
    for flag in dir(scene.render):
        if flag.startswith("use_stamp"):
            setattr(scene.render, flag, False)


def compositor_nodes(scene: bpy.types.Scene) -> list[bpy.types.Node]:
    tree = scene.compositing_node_group if bpy.app.version >= (5, 0) else scene.use_nodes and scene.node_tree
    return [node for node in tree.nodes if not node.mute] if tree else []


def strips(scene: bpy.types.Scene) -> bpy.types.bpy_prop_collection:
    return scene.sequence_editor.strips if bpy.app.version >= (5, 0) else scene.sequence_editor.sequences


def disabled_code() -> list[Caveat]:
    """Names what Blender has refused to run. It knows of a driver only once it has evaluated the scene."""
    if not bpy.app.autoexec_fail:
        return []
    texts = [f'The script "{text.name}" was not run.' for text in bpy.data.texts if text.use_module]
    texts += [f"The Python driver of {target} was not run." for target in refused_drivers()]
    texts = texts or [f"Embedded code was not run: {bpy.app.autoexec_fail_message}."]
    remedy = "Previews run no embedded Python: use keyframes, or drivers with simple expressions."
    return [Caveat(text=text, remedy=remedy) for text in texts]


def refused_drivers() -> Iterator[str]:
    for block in bpy.data.user_map():
        for owner in (block, getattr(block, "node_tree", None)):
            animation = getattr(owner, "animation_data", None)
            for curve in animation.drivers if animation else ():
                driver = curve.driver
                if driver.type == "SCRIPTED" and not driver.is_simple_expression and not driver.is_valid:
                    yield f'{curve.data_path}[{curve.array_index}] on "{block.name}"'
