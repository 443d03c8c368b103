protocol_sources = files(
  'control.c', 'error.c', 'frame_codec.c', 'image_codec.c', 'json.c', 'keys.c', 'label.c', 'link.c', 'message_decode.c',
  'message_encode.c', 'options.c', 'places.c', 'text.c',
)
protocol_deps = [cc.find_library('m'), dependency('threads'), dependency('libzmq'), dependency('libcjson'),
                 dependency('libpng'), dependency('libturbojpeg'), dependency('libutf8proc')]
protocol = declare_dependency(
  link_with: static_library('protocol', protocol_sources, dependencies: protocol_deps, pic: true,
                            include_directories: top, gnu_symbol_visibility: 'hidden'),
  include_directories: top, dependencies: protocol_deps)
install_subdir('schemas', install_dir: get_option('datadir') / 'kinectd')
