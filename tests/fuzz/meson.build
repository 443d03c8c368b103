fuzz_targets = static_library(
  'fuzz_targets', 'fuzz.c', 'target_meshes.c', 'target_messages.c', 'target_models.c', 'target_requests.c',
  'target_sources.c', 'target_text.c', dependencies: lab, c_args: fixtures_define)
fuzz_quick = executable('fuzz_quick', 'quick.c', link_with: fuzz_targets, dependencies: lab)
foreach target : ['recording', 'cdr', 'folder', 'model', 'request', 'frame', 'settings', 'furniture', 'lesson',
                  'message', 'mesh', 'ros1', 'sqlite', 'tiff', 'labels']
  test('fuzz_' + target, fuzz_quick, args: target, timeout: 300)
endforeach

# It links only in the build that scripts/fuzz sets up.
executable('fuzz', 'libfuzzer.c', link_with: fuzz_targets, dependencies: lab, link_args: '-fsanitize=fuzzer',
           build_by_default: false)
