vision_sources += files(
  'axis_search.c', 'build.c', 'lesson_check.c', 'mesh_shape.c', 'outliers.c', 'point_grid.c', 'showing.c',
  'summary.c', 'symmetry_search.c', 'view_box.c', 'view_templates.c', 'showing/choice.c',
  'showing/pieces.c', 'showing/pixel_kinds.c', 'showing/plan.c', 'showing/supports.c',
  'showing/thumbnail.c',
)
