vision_sources += files(
  'ground.c', 'inpaint.c', 'inpaint_reference.c', 'registration.c', 'thinning.c',
)
kernel_sources += files(
  'inpaint_kernels.c',
)
