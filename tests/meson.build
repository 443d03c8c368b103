foreach name : ['furniture', 'gravity', 'inpaint', 'kinect_timing', 'mesh_file', 'object_pieces', 'objects',
                'protocol', 'recording_damage', 'renderer', 'showing', 'tracker']
  test(name, executable('test_' + name, 'unit/test_@0@.c'.format(name), dependencies: [lab, cmocka]),
       timeout: 300)
endforeach

test('kernels', executable('check_kernels', 'kernels/main.c', 'kernels/check_inpaint.c',
                           'kernels/check_objects.c', 'kernels/check_products.c', dependencies: core),
     timeout: 300)

foreach name : ['ablate_furniture', 'time_inpaint', 'time_replay']
  executable(name, 'bench' / name + '.c', dependencies: lab)
endforeach
executable('count_work', 'bench/count_work.c', '../daemon/lab/main.c', dependencies: lab)
foreach level, flags : levels
  executable('time_peaks_' + level, 'bench/peak_kernels.c', c_args: flags, include_directories: includes)
endforeach

foreach folder : ['arm', 'disk', 'emulator', 'fuzz']
  subdir(folder)
endforeach
