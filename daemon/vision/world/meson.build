vision_sources += files(
  'backdrop.c', 'brightness.c', 'change.c', 'cloud.c', 'evidence.c', 'fused_box.c', 'odometry.c',
  'pose_filter.c', 'schedule.c', 'smoother.c', 'solid.c', 'surfels.c', 'track.c', 'tracker.c',
  'viewpoint.c', 'world.c',
)
