vision_sources += files(
  'detector.c',
)
subdir('sensor')
subdir('render')
subdir('models')
subdir('objects')
subdir('furniture')
subdir('world')
subdir('teach')
