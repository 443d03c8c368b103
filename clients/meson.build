client_sources = files('library/daemon.c', 'library/frames.c', 'library/subscriber.c')
client_core = static_library('client', client_sources, dependencies: protocol, pic: true,
                             gnu_symbol_visibility: 'hidden')
client_library = shared_library('kinectd', link_whole: client_core, dependencies: protocol, version: '1.0.0',
                                install: true)
install_headers('library/kinectd.h', subdir: 'kinectd')
install_headers('../protocol/detection.h', '../protocol/message.h', subdir: 'kinectd/protocol')
import('pkgconfig').generate(name: 'kinectd', description: 'Detections, frames and control from kinectd',
                             libraries: ['-L${libdir}', '-lkinectd'], subdirs: 'kinectd')

executable('kinectctl', 'kinectctl/invocation.c', 'kinectctl/keygen.c', 'kinectctl/main.c', 'kinectctl/replies.c',
           'kinectctl/request.c', 'kinectctl/snapshot.c', 'kinectctl/table.c', 'kinectctl/terminal.c',
           'kinectctl/watch.c',
           link_with: client_core, dependencies: protocol, install: true)
