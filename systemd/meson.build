folders = {'BINDIR': get_option('prefix') / get_option('bindir'),
           'SYSCONFDIR': get_option('prefix') / get_option('sysconfdir')}
units = {
  'kinectd.service': {'DESCRIPTION': 'Kinect object sensor', 'FOLDER': 'kinectd', 'INSTANCE_OPTIONS': ''},
  # An instance without its own file would take any Kinect, so the file is named, and must exist.
  'kinectd@.service': {'DESCRIPTION': 'Kinect object sensor %i', 'FOLDER': 'kinectd-%i',
                       'INSTANCE_OPTIONS': ' --instance %i --config ' + folders['SYSCONFDIR'] / 'kinectd/%i.conf'},
}

# These folders are the same on every architecture, and systemd looks for them under /usr and /usr/local.
foreach unit, values : units
  configure_file(input: 'kinectd.service.in', output: unit, configuration: values + folders,
                 install_dir: 'lib/systemd/system')
endforeach
if cyclone.found()
  configure_file(input: 'kinectd-ros2.service.in', output: '@BASENAME@', configuration: folders,
                 install_dir: 'lib/systemd/system')
endif
install_data('61-kinectd.rules', install_dir: 'lib/udev/rules.d')
install_data('kinectd.sysusers', install_dir: 'lib/sysusers.d', rename: 'kinectd.conf')
