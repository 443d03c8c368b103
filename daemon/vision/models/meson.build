vision_sources += files(
  'appearance.c', 'appearance_match.c', 'histogram.c', 'lesson.c', 'model.c', 'region_samples.c', 'set.c',
  'silhouette.c', 'symmetry.c', 'traits.c', 'templates/key_index.c', 'templates/match_reference.c',
  'templates/patch.c',
)
kernel_sources += files(
  'templates/match_kernels.c',
)
