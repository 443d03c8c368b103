lab_sources += files(
  'overlap.c', 'plot.c', 'pose_judge.c', 'scores.c', 'sightings.c',
)
