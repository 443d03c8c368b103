vision_sources += files(
  'detector.c', 'explain.c', 'paint.c', 'unknown.c', 'kernels/pose_reference.c', 'propose/alternatives.c',
  'propose/candidates.c', 'propose/neighbours.c', 'propose/priors.c', 'propose/regions.c', 'propose/root_filter.c',
  'propose/seeds.c', 'propose/slide.c', 'propose/templates.c', 'propose/votes.c', 'refine/covariance.c',
  'refine/icp.c', 'refine/refine.c', 'suppress/nms.c', 'verify/measure_appearance.c',
  'verify/measure_geometry.c', 'verify/measure_outline.c', 'verify/measure_parts.c', 'verify/measure_views.c',
  'verify/network.c', 'verify/screen.c', 'verify/support.c', 'verify/verify.c', 'verify/weights.c',
)
kernel_sources += files(
  'kernels/pose_kernels.c',
)
