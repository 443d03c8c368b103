# Not into sysconfdir, where an installation would overwrite the user's edits.
install_data('kinectd.conf', install_dir: get_option('datadir') / 'kinectd')
