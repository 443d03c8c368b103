vision_sources += files(
  'detector.c', 'parts/corners.c', 'parts/dictionary.c', 'parts/votes.c',
)
subdir('sensor')
subdir('render')
subdir('objects')
subdir('furniture')
subdir('world')
