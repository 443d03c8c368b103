client_sources = files('library/daemon.c', 'library/feeder.c', 'library/frames.c', 'library/labels.c',
                       'library/subscriber.c')
client_core = static_library('client', client_sources, dependencies: protocol, pic: true,
                             gnu_symbol_visibility: 'hidden')
client_library = shared_library('kinectd', link_whole: client_core, dependencies: protocol, version: '2.0.0',
                                install: true)
install_headers('library/kinectd.h', subdir: 'kinectd')
install_headers('../protocol/detection.h', '../protocol/message.h', subdir: 'kinectd/protocol')
import('pkgconfig').generate(name: 'kinectd', description: 'Detections, frames and control from kinectd',
                             libraries: ['-L${libdir}', '-lkinectd'], subdirs: 'kinectd')

page = []
foreach name : ['colours.js', 'controls.js', 'daemon.js', 'dom.js', 'geometry.js', 'icon.svg', 'index.html',
                'jobs.js', 'legend.js', 'main.js', 'models.js', 'notices.js', 'overlay.js', 'plan.js', 'probe.js',
                'recordings.js', 'sightings.js', 'stage.js', 'status.js', 'style.css', 'teach.js', 'world.js']
  page += files('kinectctl/viewer/page' / name)
endforeach
assets = custom_target('assets', input: page, output: 'assets.c', capture: true,
                       command: [find_program('kinectctl/viewer/embed.py'), '@INPUT@'])

calibrate_sources = []
foreach name : ['calibrate.c', 'collect.c', 'hand_eye.c', 'pose_text.c', 'rigid.c', 'sighting.c']
  calibrate_sources += files('kinectctl/calibrate' / name)
endforeach

kinectctl = executable('kinectctl', 'kinectctl/invocation.c', 'kinectctl/jobs.c', 'kinectctl/keygen.c', 'kinectctl/main.c', 'kinectctl/replies.c',
           'kinectctl/request.c', 'kinectctl/snapshot.c', 'kinectctl/table.c', 'kinectctl/terminal.c',
           'kinectctl/watch.c', 'kinectctl/viewer/feed.c', 'kinectctl/viewer/guard.c', 'kinectctl/viewer/picture.c',
           'kinectctl/viewer/routes.c', 'kinectctl/viewer/scenes.c', 'kinectctl/viewer/view.c', assets,
           calibrate_sources,
           link_with: client_core, dependencies: [protocol, dependency('libmicrohttpd')], install: true)

executable('print_detections', 'examples/print_detections.c', link_with: client_library,
           include_directories: include_directories('library', '..'))

executable('feed_frames', '../tests/clients/feed_frames.c', link_with: client_library,
           include_directories: include_directories('library', '..'))
test('client_library', executable('test_library', '../tests/clients/test_library.c', link_with: client_core,
                                  dependencies: [protocol, cmocka]), timeout: 300)
test('viewer_scenes', executable('test_scenes', '../tests/clients/test_scenes.c', 'kinectctl/viewer/scenes.c',
                                 dependencies: [protocol, cmocka]))
