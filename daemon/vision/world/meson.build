vision_sources += files(
  'appearance.c', 'backdrop.c', 'brightness.c', 'change.c', 'evidence.c', 'fused_box.c', 'odometry.c', 'pose_filter.c',
  'schedule.c', 'smoother.c', 'solid.c', 'surfels.c', 'track.c', 'tracker.c', 'viewpoint.c', 'world.c',
)
