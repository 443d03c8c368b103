vision_sources += files(
  'basis.c', 'cascade.c', 'cells.c', 'detector.c', 'kernel_map.c', 'model.c', 'network.c',
  'products_reference.c', 'box_refinement.c', 'upright.c', 'volume.c', 'votes.c', 'windows.c',
)
kernel_sources += files(
  'products_kernels.c',
)
