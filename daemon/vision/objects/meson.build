vision_sources += files(
  'detector.c', 'explain.c', 'paint.c', 'kernels/pose_reference.c', 'propose/root_filter.c',
  'propose/seeds.c', 'propose/templates.c', 'refine/coarse.c', 'refine/icp.c', 'suppress/nms.c',
  'verify/measure.c', 'verify/score.c', 'verify/score_weights.c', 'verify/support.c', 'verify/verify.c',
)
kernel_sources += files(
  'kernels/pose_kernels.c',
)
