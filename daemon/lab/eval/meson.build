lab_sources += files(
  'overlap.c', 'plot.c', 'pose_error.c', 'ranking.c', 'scores.c', 'sightings.c',
)
