# SPDX-License-Identifier: LGPL-2.1-or-later
engine_sources += files(
  'blit.c',
  'canvas.c',
  'coverage.c',
  'flow-painter.c',
  'label-painter.c',
  'legend.c',
  'picture.c',
  'place-painter.c',
  'stroke.c',
  'surface.c',
  'tag.c',
  'text.c',
  'trail-painter.c',
  'warp.c',
  'wheel.c',
)

pango_dep = dependency('pangocairo', required: get_option('pango'))
config.set('HAVE_PANGO', pango_dep.found())

# The inner loops are plain C that only these flags turn into vector code.
draw_rows = static_library('draw-rows', 'rows.c',
  include_directories: root_inc,
  dependencies: engine_public_deps,
  c_args: ['-O3', '-fno-math-errno', '-fno-trapping-math'])

engine_private_deps += [pango_dep, declare_dependency(link_whole: draw_rows)]
