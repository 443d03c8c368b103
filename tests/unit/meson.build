unit_tests = {}
foreach folder : ['formats', 'furniture', 'objects', 'protocol', 'sensor', 'sources', 'world']
  subdir(folder)
endforeach
foreach name, sources : unit_tests
  test(name, executable('test_' + name, sources, dependencies: [lab, cmocka], c_args: fixtures_define),
       timeout: 300)
endforeach
