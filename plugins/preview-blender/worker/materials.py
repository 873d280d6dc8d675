"""Works out the color that a node material shows, since Workbench reads no nodes."""

from dataclasses import dataclass

import bpy
from mathutils import Color

Groups = tuple[bpy.types.Node, ...]  # the group nodes through which a walk has come, outermost first


@dataclass
class Paint:
    color: Color
    image: bpy.types.Image | None = None
    per_vertex: bool = False

    def hex(self) -> str:
        srgb = self.color.from_scene_linear_to_srgb()
        return "#" + "".join(f"{round(255 * min(1, max(0, channel))):02x}" for channel in srgb)


def surface(owner: bpy.types.Material | bpy.types.World) -> bpy.types.NodeSocket | None:
    """Returns the socket that the surface's shader plugs into, if nodes are in use."""
    if not owner.node_tree or not owner.use_nodes:
        return None
    outputs = (owner.node_tree.get_output_node(target) for target in ("ALL", "EEVEE", "CYCLES"))
    return next((output.inputs["Surface"] for output in outputs if output), None)


def paint_of(material: bpy.types.Material) -> Paint:
    if pencil := material.grease_pencil:
        return Paint(Color((pencil.fill_color if pencil.show_fill else pencil.color)[:3]))
    socket = surface(material)
    return (trace(socket, (), {}) if socket else None) or Paint(Color(material.diffuse_color[:3]))


Seen = dict[tuple[bpy.types.NodeSocket, Groups], Paint | None]


def trace(socket: bpy.types.NodeSocket, groups: Groups, seen: Seen) -> Paint | None:
    """Returns what flows into an input. Nodes may share inputs or form a cycle, so each is visited once."""
    if not socket.is_linked:
        return Paint(Color(socket.default_value[:3])) if socket.type == "RGBA" else None
    key = (socket, groups)
    if key not in seen:
        seen[key] = None
        seen[key] = trace_output(socket.links[0].from_socket, groups, seen)
    return seen[key]


def trace_output(output: bpy.types.NodeSocket, groups: Groups, seen: Seen) -> Paint | None:
    node = output.node
    if paint := source_paint(node):
        return paint
    if node.type == "GROUP" and node.node_tree:
        ends = [end for end in node.node_tree.nodes if end.type == "GROUP_OUTPUT" and end.is_active_output]
        inputs = [socket for end in ends for socket in end.inputs if socket.identifier == output.identifier]
        groups = (*groups, node)
    elif node.type == "GROUP_INPUT" and groups:
        inputs = [socket for socket in groups[-1].inputs if socket.identifier == output.identifier]
        groups = groups[:-1]
    elif "Base Color" in node.inputs:
        inputs = [node.inputs["Base Color"]]
    else:
        inputs = [socket for socket in node.inputs if socket.enabled and socket.type in ("RGBA", "SHADER")]
    return blend(node, [paint for socket in inputs if (paint := trace(socket, groups, seen))])


def source_paint(node: bpy.types.Node) -> Paint | None:
    gray = Color((0.8, 0.8, 0.8))
    if node.type == "TEX_IMAGE":
        return Paint(gray, image=node.image)
    if node.type == "VERTEX_COLOR":
        return Paint(gray, per_vertex=True)
    if node.type == "RGB":
        return Paint(Color(node.outputs[0].default_value[:3]))
    if node.type == "VALTORGB":
        return Paint(Color(node.color_ramp.evaluate(0.5)[:3]))
    if node.type == "BSDF_PRINCIPLED" and max(glow := emission(node)) >= 1:
        return Paint(glow / max(glow))
    return None


def blend(node: bpy.types.Node, paints: list[Paint]) -> Paint | None:
    """Lets a texture win, and otherwise mixes."""
    for paint in paints:
        if paint.image or paint.per_vertex:
            return paint
    if len(paints) < 2:
        return paints[0] if paints else None
    factor = node.inputs[0]
    mixes = node.type in ("MIX", "MIX_RGB", "MIX_SHADER") and not factor.is_linked
    share = factor.default_value if mixes else 0.5
    return Paint(paints[0].color * (1 - share) + paints[1].color * share)


def emission(principled: bpy.types.Node) -> Color:
    socket = principled.inputs["Emission Color" if bpy.app.version >= (4, 0) else "Emission"]
    if socket.is_linked:
        return Color()
    return Color(socket.default_value[:3]) * principled.inputs["Emission Strength"].default_value


def glows(material: bpy.types.Material) -> bool:
    return surface(material) is not None and any(
        (node.type == "EMISSION" and node.outputs[0].is_linked)
        or (node.type == "BSDF_PRINCIPLED" and max(emission(node)) > 0)
        for node in material.node_tree.nodes
    )


def flatten(materials: list[bpy.types.Material]) -> str:
    """Reduces each material to the one color or image that Workbench can show, and returns the mode that shows them."""
    paints = [paint_of(material) for material in materials]
    for material, paint in zip(materials, paints, strict=True):
        material.animation_data_clear()
        material.diffuse_color = (*paint.color, 1)
        if surface(material):
            # Workbench would show any image that it finds, be it a normal map.
            nodes = material.node_tree.nodes
            for node in list(nodes):
                if node.type == "GROUP" or (node.type == "TEX_IMAGE" and node.image != paint.image):
                    nodes.remove(node)
            if paint.image:
                shown = next((node for node in nodes if node.type == "TEX_IMAGE"), None)
                nodes.active = shown or nodes.new("ShaderNodeTexImage")
                nodes.active.image = paint.image
    if any(paint.image for paint in paints) or not any(paint.per_vertex for paint in paints):
        return "TEXTURE"
    # In this mode, a mesh that has no colors of its own shows its object's.
    for obj in bpy.data.objects:
        obj.color = obj.active_material.diffuse_color if obj.active_material else (0.8, 0.8, 0.8, 1)
    return "VERTEX"
