vision_sources += files(
  'box_fit.c', 'components.c', 'ground.c', 'inpaint.c', 'inpaint_reference.c', 'peel.c', 'registration.c',
  'scene.c', 'segments.c', 'supporting_plane.c', 'surface.c', 'surface_reference.c', 'thinning.c',
  'normal_samples.c', 'up.c',
)
kernel_sources += files(
  'inpaint_kernels.c', 'surface_kernels.c',
)
