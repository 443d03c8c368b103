vision_sources += files(
  'axis_search.c', 'build.c', 'mesh_shape.c', 'point_grid.c', 'showing.c', 'summary.c', 'symmetry_search.c',
  'view_box.c', 'view_templates.c', 'showing/choice.c', 'showing/pieces.c', 'showing/supports.c',
  'lesson_check.c', 'outliers.c', 'showing/pixel_kinds.c', 'showing/plan.c',
  'showing/thumbnail.c',
)
