foreach program : [kinectd, kinectctl, kinectlab] + bridges
  install_data('completion.bash', rename: program.name(),
               install_dir: get_option('datadir') / 'bash-completion/completions')
  # The pages come from --help, which a cross build cannot run.
  if not meson.is_cross_build()
    custom_target(input: 'manual' / program.name() + '.1.in', output: '@BASENAME@', capture: true,
                  command: [find_program('manual/from_help.py'), program, '@INPUT@', meson.project_version(),
                            get_option('prefix') / get_option('sysconfdir')],
                  install: true, install_dir: get_option('mandir') / 'man1')
  endif
endforeach
