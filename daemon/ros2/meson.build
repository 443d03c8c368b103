# The bridge is optional. Cyclone's interface for custom sample types changes with each minor version.
cyclone = dependency('CycloneDDS', version: ['>= 0.10', '< 0.11'], required: false)
ros2_sources = files(
  'camera.c', 'diagnostics.c', 'images.c', 'inputs.c', 'main.c', 'messages.c', 'results.c',
  'dds/environment.c', 'dds/node.c', 'dds/serialized.c',
)
if cyclone.found()
  install_data('kinectd.rviz', install_dir: get_option('datadir') / 'kinectd')
endif
