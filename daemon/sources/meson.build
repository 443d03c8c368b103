core_sources += files(
  'kinect.c', 'remote.c', 'replay.c', 'simulator.c', 'source.c', 'simulator/props.c', 'simulator/stage.c',
)
subdir('kinect')
