vision_sources += files(
  'cascade.c', 'detector.c', 'model.c', 'products_reference.c', 'upright.c',
  'boxes/mean_shift.c', 'boxes/refinement.c',
  'cells/cell_map.c', 'cells/cells.c', 'cells/symmetry.c',
  'exemplars/basis.c', 'exemplars/volume.c', 'exemplars/windows.c',
  'network/inference.c', 'network/kernel_map.c', 'network/network.c', 'network/votes.c',
)
kernel_sources += files(
  'products_kernels.c',
)
