project('kinectd', 'c', version: '0.2.0', license: 'MIT', meson_version: '>= 0.61',
        default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=release', 'debug=true'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-DKINECTD_VERSION="@0@"'.format(meson.project_version()),
                      # Results must not depend on the instruction set.
                      '-ffp-contract=off', '-fno-math-errno', '-fno-trapping-math',
                      '-Wshadow', '-Wmissing-prototypes', '-Wvla', '-Wformat-security', language: 'c')
top = include_directories('.')
includes = include_directories('.', 'daemon')

freenect = dependency('libfreenect')
libusb = dependency('libusb-1.0')
cmocka = dependency('cmocka')

subdir('protocol')
subdir('daemon')
kinectd = executable('kinectd', 'daemon/main.c', dependencies: core, install: true)
kinectlab = executable('kinectlab', 'daemon/lab/main.c', dependencies: lab, install: true)

# It is built here, so that it finds the shipped models beside it as the programs do.
vision_library = shared_library('kinectd-vision', vision_api_sources, c_args: vision_api_flags,
                                link_with: vision_core, include_directories: includes, dependencies: vision_deps,
                                gnu_symbol_visibility: 'hidden', version: '1.0.0', install: true)
executable('example_detect', vision_example, link_with: vision_library,
           include_directories: include_directories('.', 'daemon/library'))

subdir('clients')

subdir('daemon/ros2')
bridges = []
if cyclone.found()
  bridges += executable('kinectd-ros2', ros2_sources, link_with: client_core, dependencies: [core, cyclone],
                        install: true)
endif

foreach folder : ['config', 'models', 'systemd', 'packaging', 'tools', 'tests']
  subdir(folder)
endforeach
