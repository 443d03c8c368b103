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

foreach folder : ['arm', 'disk', 'emulator', 'fuzz', 'unit']
  subdir(folder)
endforeach
