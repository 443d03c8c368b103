project('kinectd', 'c', version: '0.1.0', license: 'MIT', meson_version: '>= 0.61',
        default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=release', 'debug=true'])

cc = meson.get_compiler('c')
fs = import('fs')
add_project_arguments('-D_GNU_SOURCE', '-DKINECTD_VERSION="@0@"'.format(meson.project_version()),
                      # Results must not depend on the instruction set.
                      '-ffp-contract=off', '-fno-math-errno', '-fno-trapping-math',
                      '-Wshadow', '-Wmissing-prototypes', '-Wvla', '-Wformat-security', language: 'c')
includes = include_directories('.', 'daemon')

maths = cc.find_library('m')
threads = dependency('threads')
zeromq = dependency('libzmq')
cjson = dependency('libcjson')
protocol_deps = [maths, threads, zeromq, cjson, dependency('libpng'), dependency('libturbojpeg')]
freenect = dependency('libfreenect')
libusb = dependency('libusb-1.0')
core_deps = protocol_deps + [freenect, libusb, dependency('libzstd'), dependency('liblz4'), dependency('zlib'),
                             dependency('libdeflate'), dependency('libzip'), dependency('inih'),
                             dependency('libsystemd')]
lab_deps = [dependency('assimp')]

listed = {}
foreach name, pattern : {
  'protocol': 'find protocol -name "*.c"',
  'kernels': 'find daemon -name "*_kernels.c"',
  'core': 'find daemon -name "*.c" ! -name "*_kernels.c" ! -path "daemon/lab/*" ! -path daemon/main.c',
  'lab': 'find daemon/lab -name "*.c" ! -name main.c ! -name "*_kernels.c"',
  'unit': 'find tests/unit -name "test_*.c"',
  'support': 'find tests/unit -name "*.c" ! -name "test_*.c"',
  'checks': 'find tests/kernels -name "*.c"',
  'bench': 'find tests/bench -name "*.c"',
}
  listed += {name: run_command('sh', '-c', pattern + ' | sort', check: false).stdout().split()}
endforeach

protocol = declare_dependency(
  link_with: static_library('protocol', listed['protocol'], dependencies: protocol_deps, pic: true,
                            gnu_symbol_visibility: 'hidden'),
  include_directories: include_directories('.'), dependencies: protocol_deps)

levels = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  levels += {'avx2': ['-mavx2'], 'avx512': ['-mavx512bw', '-mavx512vl', '-mavx512dq', '-mavx512vnni']}
endif
# Partial redundancy elimination puts branches into loops that were written without, and they stay scalar.
kernel_flags = cc.get_supported_arguments('-fno-tree-pre')
kernels = []
if listed['kernels'].length() > 0
  foreach level, flags : levels
    kernels += static_library('kernels_' + level, listed['kernels'], c_args: flags + kernel_flags, include_directories: includes)
  endforeach
endif

core = declare_dependency(
  link_with: static_library('core', listed['core'], link_with: kernels, include_directories: includes,
                            c_args: ['-DDATA_FROM_BIN="../@0@/kinectd"'.format(get_option('datadir')),
                                     '-DSYSCONF_DIR="@0@"'.format(get_option('prefix') / get_option('sysconfdir'))],
                            dependencies: core_deps),
  include_directories: includes, dependencies: core_deps + [protocol])
lab = core
if listed['lab'].length() > 0
  lab = declare_dependency(link_with: static_library('lab', listed['lab'], dependencies: [core] + lab_deps),
                           dependencies: [core] + lab_deps)
endif

if fs.exists('daemon/main.c')
  kinectd = executable('kinectd', 'daemon/main.c', dependencies: core, install: true)
endif
if fs.exists('daemon/lab/main.c')
  kinectlab = executable('kinectlab', 'daemon/lab/main.c', dependencies: lab, install: true)
endif

executable('calibrate_objects', 'tools/calibrate/main.c', 'tools/calibrate/regression.c', 'tools/calibrate/staging.c',
           'tools/calibrate/things.c', dependencies: core)

cmocka = dependency('cmocka')
foreach source : listed['unit']
  test(fs.stem(source), executable(fs.stem(source), source, listed['support'], dependencies: [lab, cmocka]), timeout: 300)
endforeach
if listed['checks'].length() > 0
  test('kernels', executable('check_kernels', listed['checks'], dependencies: core), timeout: 300)
endif
foreach source : listed['bench']
  executable(fs.stem(source), source, dependencies: lab)
endforeach

foreach folder : ['clients', 'config', 'models', 'systemd', 'packaging', 'docs', 'tests/disk', 'tests/emulator', 'tests/fuzz', 'tests/arm']
  if fs.exists(folder / 'meson.build')
    subdir(folder)
  endif
endforeach
