vision_sources += files(
  'background.c', 'box_fit.c', 'components.c', 'foreground.c', 'ground.c', 'inpaint.c',
  'inpaint_reference.c', 'normal_samples.c', 'peel.c', 'planes.c', 'registration.c', 'scene.c', 'seams.c',
  'segments.c', 'surface.c', 'surface_reference.c', 'thinning.c', 'up.c',
)
kernel_sources += files(
  'inpaint_kernels.c', 'surface_kernels.c',
)
