unit_tests = {}
foreach folder : ['formats', 'furniture', 'objects', 'protocol', 'sensor', 'sources', 'world']
  subdir(folder)
endforeach
foreach name, sources : unit_tests
  test(name, executable('test_' + name, sources, dependencies: [lab, cmocka]), timeout: 300)
endforeach
