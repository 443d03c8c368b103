base_sources = files(
  'base/algebra.c', 'base/camera.c', 'base/cpu.c', 'base/files.c', 'base/frame.c', 'base/frame_slot.c',
  'base/geometry.c', 'base/log.c', 'base/memory.c', 'base/options.c', 'base/thread.c', 'base/workers.c',
)
vision_sources = files(
  'vision/depth/gravity.c', 'vision/depth/inpaint.c', 'vision/depth/inpaint_reference.c',
  'vision/depth/registration.c', 'vision/depth/thinning.c',
  'vision/furniture/basis.c', 'vision/furniture/cascade.c', 'vision/furniture/cells.c',
  'vision/furniture/detector.c', 'vision/furniture/lattice.c', 'vision/furniture/model.c',
  'vision/furniture/network.c', 'vision/furniture/products_reference.c', 'vision/furniture/snug.c',
  'vision/furniture/upright.c', 'vision/furniture/volume.c', 'vision/furniture/votes.c',
  'vision/furniture/windows.c',
  'vision/objects/detector.c', 'vision/objects/explain.c', 'vision/objects/lesson.c',
  'vision/objects/paint.c', 'vision/objects/set.c', 'vision/objects/showing.c',
  'vision/objects/match/key_index.c', 'vision/objects/match/match_reference.c',
  'vision/objects/match/patch.c', 'vision/objects/match/rim.c',
  'vision/objects/search/align.c', 'vision/objects/search/candidates.c', 'vision/objects/search/coarse.c',
  'vision/objects/search/rivals.c', 'vision/objects/search/root_filter.c', 'vision/objects/search/score.c',
  'vision/objects/search/score_weights.c', 'vision/objects/search/seeds.c',
  'vision/objects/search/support.c', 'vision/objects/search/verify.c', 'vision/objects/search/weigh.c',
  'vision/objects/showing/choice.c', 'vision/objects/showing/glimpse.c', 'vision/objects/showing/pieces.c',
  'vision/objects/showing/supports.c',
  'vision/objects/surface/box_fit.c', 'vision/objects/surface/palette.c', 'vision/objects/surface/peel.c',
  'vision/objects/surface/regions.c', 'vision/objects/surface/segments.c',
  'vision/objects/surface/supporting_plane.c', 'vision/objects/surface/surface.c',
  'vision/objects/surface/surface_reference.c',
  'vision/objects/teach/build.c', 'vision/objects/teach/mesh_shape.c', 'vision/objects/teach/skin.c',
  'vision/objects/teach/spindle.c', 'vision/objects/teach/symmetry.c', 'vision/objects/teach/view_box.c',
  'vision/objects/teach/view_study.c',
  'vision/parts/corners.c', 'vision/parts/dictionary.c', 'vision/parts/votes.c',
  'vision/render/decimate.c', 'vision/render/mesh.c', 'vision/render/renderer.c',
  'vision/render/sensor_noise.c', 'vision/render/shapes.c',
  'vision/track/pose_filter.c', 'vision/track/smoother.c', 'vision/track/tracker.c',
)
formats_sources = files(
  'formats/append_file.c', 'formats/disparity.c', 'formats/fakenect_dump.c', 'formats/file_kind.c',
  'formats/frame_parts.c', 'formats/frame_reader.c', 'formats/furniture_file.c', 'formats/listed_reader.c',
  'formats/mcap_reader.c', 'formats/model_archive.c', 'formats/object_file.c', 'formats/reprojection.c',
  'formats/scene_folder.c', 'formats/scene_writer.c', 'formats/template_cache.c', 'formats/timed_list.c',
  'formats/tum_folder.c',
  'formats/mcap/bag.c', 'formats/mcap/file.c', 'formats/mcap/input.c', 'formats/mcap/packer.c',
  'formats/mcap/walk.c', 'formats/mcap/writer.c',
  'formats/recording/decoder.c', 'formats/recording/encoder.c', 'formats/recording/layout.c',
  'formats/recording/writer.c',
  'formats/ros/cdr.c', 'formats/ros/decode.c', 'formats/ros/decoder.c', 'formats/ros/encode.c',
  'formats/ros/follower.c', 'formats/ros/schemas.c', 'formats/ros/topics.c', 'formats/ros/transforms.c',
)
sources_sources = files(
  'sources/kinect.c', 'sources/remote.c', 'sources/replay.c', 'sources/simulator.c', 'sources/source.c',
  'sources/kinect/audio.c', 'sources/kinect/bus.c', 'sources/kinect/capture.c', 'sources/kinect/decode.c',
  'sources/kinect/diagnosis.c', 'sources/kinect/firmware.c', 'sources/kinect/motor.c',
  'sources/kinect/streams.c', 'sources/kinect/timing.c',
  'sources/simulator/props.c', 'sources/simulator/stage.c',
)
pipeline_sources = files(
  'pipeline/batch.c', 'pipeline/lane.c', 'pipeline/lane_runner.c', 'pipeline/meter.c',
  'pipeline/model_set.c', 'pipeline/model_store.c', 'pipeline/pipeline.c', 'pipeline/player.c',
  'pipeline/report.c', 'pipeline/setting_table.c', 'pipeline/setting_values.c', 'pipeline/settings.c',
  'pipeline/settings_file.c', 'pipeline/stored_messages.c',
)
service_sources = files(
  'service/commands_models.c', 'service/commands_settings.c', 'service/commands_source.c',
  'service/configuration.c', 'service/control.c', 'service/events.c', 'service/frame_server.c',
  'service/gate.c', 'service/jobs.c', 'service/outlet.c', 'service/publisher.c', 'service/recorder.c',
  'service/recording_folder.c', 'service/recording_ring.c', 'service/service.c', 'service/sockets.c',
  'service/status.c',
  'service/teacher.c',
)
lab_sources = files(
  'lab/convert.c', 'lab/detect.c', 'lab/doctor.c', 'lab/eval.c', 'lab/font.c', 'lab/info.c',
  'lab/interrupt.c', 'lab/learn.c', 'lab/mesh_file.c', 'lab/pictures.c', 'lab/progress.c', 'lab/repair.c',
  'lab/train.c', 'lab/truth_export.c',
  'lab/eval/overlap.c', 'lab/eval/plot.c', 'lab/eval/pose_judge.c', 'lab/eval/scores.c',
  'lab/eval/sightings.c',
  'lab/mesh/import.c', 'lab/mesh/input.c', 'lab/mesh/paint.c', 'lab/mesh/ply.c',
  'lab/train/background.c', 'lab/train/catalogue.c', 'lab/train/checkpoint.c', 'lab/train/clusters.c',
  'lab/train/codebooks.c', 'lab/train/degrade.c', 'lab/train/descent.c', 'lab/train/exam.c',
  'lab/train/exemplar_shapes.c', 'lab/train/exemplar_training.c', 'lab/train/fitting.c',
  'lab/train/furnish.c', 'lab/train/loss.c', 'lab/train/network_training.c', 'lab/train/svm.c',
  'lab/train/transplant.c', 'lab/train/variants.c', 'lab/train/view.c',
)

# Each is compiled once for each vector level.
kernel_sources = files(
  'vision/depth/inpaint_kernels.c',
  'vision/furniture/products_kernels.c',
  'vision/objects/match/match_kernels.c',
  'vision/objects/surface/surface_kernels.c',
)
levels = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  levels += {'avx2': ['-mavx2'], 'avx512': ['-mavx512bw', '-mavx512vl', '-mavx512dq', '-mavx512vnni']}
endif
# Partial redundancy elimination puts branches into loops that were written without, and they stay scalar.
kernel_flags = cc.get_supported_arguments('-fno-tree-pre')
kernels = []
foreach level, flags : levels
  kernels += static_library('kernels_' + level, kernel_sources, c_args: flags + kernel_flags,
                            include_directories: includes)
endforeach

core_deps = [protocol, freenect, libusb, dependency('libzstd'), dependency('liblz4'), dependency('zlib'),
             dependency('libdeflate'), dependency('libzip'), dependency('inih'), dependency('libsystemd')]
core_library = static_library(
  'core', base_sources, vision_sources, formats_sources, sources_sources, pipeline_sources,
  service_sources, link_with: kernels, include_directories: includes, dependencies: core_deps,
  c_args: ['-DDATA_FROM_BIN="../@0@/kinectd"'.format(get_option('datadir')),
           '-DSYSCONF_DIR="@0@"'.format(get_option('prefix') / get_option('sysconfdir'))])
core = declare_dependency(link_with: core_library, include_directories: includes, dependencies: core_deps)

lab_deps = [core, dependency('assimp')]
lab = declare_dependency(link_with: static_library('lab', lab_sources, dependencies: lab_deps),
                         dependencies: lab_deps)
