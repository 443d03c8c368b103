# Each folder adds to these. Kernels are compiled once for each vector level.
vision_sources = []
kernel_sources = []
model_file_sources = []
core_sources = []
lab_sources = []
vision_deps = [protocol, dependency('libdeflate'), dependency('libzip')]
core_deps = vision_deps + [freenect, libusb, dependency('libzstd'), dependency('liblz4'), dependency('zlib'),
                           dependency('libsystemd')]
lab_deps = [dependency('assimp')]
foreach folder : ['base', 'vision', 'formats', 'sources', 'pipeline', 'service', 'lab', 'library']
  subdir(folder)
endforeach

levels = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  levels += {'avx2': ['-mavx2'], 'avx512': ['-mavx512bw', '-mavx512vl', '-mavx512dq', '-mavx512vnni']}
else
  levels += {'dotprod': ['-march=armv8.2-a+dotprod', '-DKERNELS_DOTPROD']}
endif
# Partial redundancy elimination puts branches into loops that were written without, and they stay scalar.
kernel_flags = cc.get_supported_arguments('-fno-tree-pre')
kernels = []
foreach level, flags : levels
  kernels += static_library('kernels_' + level, kernel_sources, c_args: flags + kernel_flags,
                            include_directories: includes, gnu_symbol_visibility: 'hidden')
endforeach

# What the programs and the installed library share.
vision_core = static_library('vision', vision_sources, model_file_sources, c_args: kernel_flags,
                             link_with: kernels, include_directories: includes,
                             dependencies: vision_deps, gnu_symbol_visibility: 'hidden')

core_library = static_library(
  'core', core_sources, link_with: vision_core,
  include_directories: includes, dependencies: core_deps,
  c_args: ['-DDATA_FROM_BIN="../@0@/kinectd"'.format(get_option('datadir')),
           '-DSYSCONF_DIR="@0@"'.format(get_option('prefix') / get_option('sysconfdir'))])
core = declare_dependency(link_with: core_library, include_directories: includes, dependencies: core_deps)

lab_deps += core
lab = declare_dependency(link_with: static_library('lab', lab_sources, dependencies: lab_deps),
                         dependencies: lab_deps)
