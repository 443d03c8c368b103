vision_sources += files(
  'pose_filter.c', 'smoother.c', 'tracker.c',
)
