# Programs in the build tree look for shipped models in this folder's counterpart.
configure_file(input: 'furniture.kdm', output: 'furniture.kdm', copy: true)
install_data('furniture.kdm', 'CREDITS.md', install_dir: get_option('datadir') / 'kinectd/models')
