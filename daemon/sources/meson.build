core_sources += files(
  'kinect.c', 'feed.c', 'receiver.c', 'remote.c', 'replay.c', 'simulator.c', 'source.c',
  'simulator/props.c', 'simulator/stage.c',
)
subdir('kinect')
