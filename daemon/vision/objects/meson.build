vision_sources += files(
  'detector.c', 'explain.c', 'lesson.c', 'paint.c', 'set.c', 'showing.c', 'match/key_index.c',
  'match/match_reference.c', 'match/patch.c', 'match/rim.c', 'search/align.c', 'search/candidates.c',
  'search/coarse.c', 'search/rivals.c', 'search/root_filter.c', 'search/score.c', 'search/score_weights.c',
  'search/seeds.c', 'search/support.c', 'search/verify.c', 'search/weigh.c', 'showing/choice.c',
  'showing/glimpse.c', 'showing/pieces.c', 'showing/supports.c', 'surface/box_fit.c', 'surface/palette.c',
  'surface/peel.c', 'surface/regions.c', 'surface/segments.c', 'surface/supporting_plane.c',
  'surface/surface.c', 'surface/surface_reference.c', 'teach/build.c', 'teach/mesh_shape.c', 'teach/skin.c',
  'teach/spindle.c', 'teach/symmetry.c', 'teach/view_box.c', 'teach/view_study.c',
)
kernel_sources += files(
  'match/match_kernels.c', 'surface/surface_kernels.c',
)
