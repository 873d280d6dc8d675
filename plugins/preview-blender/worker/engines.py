"""Sets up the render engines."""

import bpy

import lighting
import materials
from protocol import Caveat, Options
from survey import Survey

DEFAULT_SAMPLES = 16
SOLID_EXPOSURE = 0.6  # in stops; Workbench's lights are dim
CYCLES_SECONDS = 30  # after which it delivers the samples that it has


def try_gl() -> None:
    """Draws the factory's scene, which ends the process if there is no OpenGL."""
    render = bpy.context.scene.render
    render.engine = "BLENDER_WORKBENCH"
    render.resolution_x = render.resolution_y = 4
    bpy.context.scene.display.render_aa = "FXAA"
    bpy.ops.render.render()


def use_lit(scene: bpy.types.Scene, survey: Survey, options: Options, has_gl: bool) -> tuple[str, list[Caveat]]:
    """Prepares a picture with the scene's own look, and returns the engine's name."""
    caveats = []
    engine = options["engine"] or ("cycles" if scene.render.engine == "CYCLES" else "eevee")
    if engine == "eevee" and not has_gl:
        engine = "cycles"
        text = "Cycles stood in for Eevee, which needs OpenGL."
        caveats.append(Caveat(text=text, remedy="Install libegl1, libgl1 and libgl1-mesa-dri."))
    use = use_cycles if engine == "cycles" else use_eevee
    use(scene, options["samples"] or DEFAULT_SAMPLES)

    if not lighting.is_lit(scene, survey):
        lighting.add_backdrop(scene)
        lighting.add_lights(scene)
        text = "The scene has no light, so lights and a gray world were added."
        caveats.append(Caveat(text=text, remedy="Add a light, or use the recipe draft, which needs none."))
    return engine, caveats


def use_solid(scene: bpy.types.Scene, survey: Survey, has_gl: bool) -> str:
    """Prepares pictures that show shapes and colors whatever the scene's lights, and returns the engine's name."""
    scene.render.use_freestyle = scene.render.use_motion_blur = False
    scene.render.dither_intensity = 0
    use_plain_colors(scene)
    if not has_gl:
        lighting.add_backdrop(scene)
        use_cycles(scene, 8)
        for light in (obj for obj in bpy.data.objects if obj.type == "LIGHT"):
            light.animation_data_clear()
            light.hide_render = True
        lighting.add_lights(scene)
        return "cycles"

    scene.render.engine = "BLENDER_WORKBENCH"
    scene.view_settings.exposure = SOLID_EXPOSURE
    lighting.add_backdrop(scene, 2**-SOLID_EXPOSURE)
    scene.display.render_aa = "FXAA"
    shading = scene.display.shading
    shading.light = "STUDIO"
    shading.studio_light = "Default"
    shading.color_type = materials.flatten(survey.materials())
    shading.show_object_outline = True
    shading.object_outline_color = (0, 0, 0)
    shading.show_xray = shading.show_shadows = shading.show_cavity = shading.show_backface_culling = False
    shading.show_specular_highlight = shading.use_dof = shading.use_world_space_lighting = False
    return "workbench"


def use_plain_colors(scene: bpy.types.Scene) -> None:
    scene.display_settings.display_device = "sRGB"
    view = scene.view_settings
    view.view_transform, view.look = "Standard", "None"
    view.exposure, view.gamma, view.use_curve_mapping = 0, 1, False


def use_eevee(scene: bpy.types.Scene, samples: int) -> None:
    scene.render.engine = "BLENDER_EEVEE_NEXT" if (4, 2) <= bpy.app.version < (5, 0) else "BLENDER_EEVEE"
    scene.eevee.taa_render_samples = samples
    for layer in scene.view_layers:
        layer.samples = 0


def use_cycles(scene: bpy.types.Scene, samples: int) -> None:
    import _cycles

    scene.render.engine = "CYCLES"
    cycles = scene.cycles
    cycles.device = "CPU"
    cycles.samples = samples
    cycles.use_layer_samples = "IGNORE"
    cycles.time_limit = CYCLES_SECONDS
    cycles.use_denoising = _cycles.with_openimagedenoise
    if cycles.use_denoising:
        cycles.denoiser = "OPENIMAGEDENOISE"
