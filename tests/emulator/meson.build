# Built without sanitizers, so that it can be preloaded into any program.
shared_module('kinect_emulator', 'board.c', 'camera.c', 'devices.c', 'motor.c', 'streams.c', 'transfers.c',
              include_directories: includes, dependencies: libusb.partial_dependency(compile_args: true),
              c_args: '-fno-sanitize=all', link_args: '-fno-sanitize=all')
