vision_api_sources = files('image.c', 'rounding.c', 'selection.c', 'vision.c')
vision_example = files('examples/detect.c')
install_headers('kinectd_vision.h', subdir: 'kinectd')
import('pkgconfig').generate(name: 'kinectd-vision', description: 'Object and furniture detection in RGB-D images',
                             libraries: ['-L${libdir}', '-lkinectd-vision'], subdirs: 'kinectd')

# The way from the library to the shipped models: relative if it can be, so that a prefix may move.
to_prefix = get_option('prefix')
if not get_option('libdir').startswith('/')
  to_prefix = '.'
  foreach step : get_option('libdir').split('/')
    to_prefix = to_prefix / '..'
  endforeach
endif
vision_api_flags = ['-DDATA_FROM_LIB="@0@/kinectd"'.format(to_prefix / get_option('datadir'))]
