# These folders are the same on every architecture, and systemd looks for them under /usr and /usr/local.
units = {
  'kinectd.service': {'DESCRIPTION': 'Kinect object sensor', 'FOLDER': 'kinectd', 'INSTANCE_OPTION': ''},
  'kinectd@.service': {'DESCRIPTION': 'Kinect object sensor %i', 'FOLDER': 'kinectd-%i',
                       'INSTANCE_OPTION': ' --instance %i'},
}
foreach unit, values : units
  configure_file(input: 'kinectd.service.in', output: unit, install_dir: 'lib/systemd/system',
                 configuration: values + {'BINDIR': get_option('prefix') / get_option('bindir')})
endforeach
install_data('61-kinectd.rules', install_dir: 'lib/udev/rules.d')
install_data('kinectd.sysusers', install_dir: 'lib/sysusers.d', rename: 'kinectd.conf')
