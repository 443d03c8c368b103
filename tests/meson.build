fixtures_define = '-DFIXTURES="@0@"'.format(meson.current_source_dir() / 'fixtures')
test('kernels', executable('check_kernels', 'kernels/main.c', 'kernels/check_inpaint.c',
                           'kernels/check_objects.c', 'kernels/check_products.c', dependencies: core),
     timeout: 300)

executable('ablate_furniture', 'bench/ablate_furniture.c', dependencies: core,
           link_args: '-Wl,--wrap=voting_run,--wrap=refine_box,--wrap=exemplars_verify,--wrap=volume_fill')
foreach name : ['time_inpaint', 'time_replay']
  executable(name, 'bench' / name + '.c', dependencies: lab)
endforeach

test('vision_library', executable('test_vision_library', 'library/test_vision_library.c', link_with: vision_library,
                                  dependencies: [core, cmocka]), timeout: 300)

foreach folder : ['arm', 'disk', 'emulator', 'fuzz', 'unit']
  subdir(folder)
endforeach
