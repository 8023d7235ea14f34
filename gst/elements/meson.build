# SPDX-License-Identifier: LGPL-2.1-or-later
plugin_sources = files(
  'gstcaffeclassify.c',
  'gstclassifyoverlay.c',
  'gsteventgate.c',
  'gstfloenc.c',
  'gstflowinterpolate.c',
  'gstflowoverlay.c',
  'gstflowstabilize.c',
  'gstflowtrack.c',
  'gstmotionregions.c',
  'gstvisiondetect.c',
  'gstvisionevents.c',
  'gstvisionjsonenc.c',
  'gstpatchmatchflow.c',
  'plugin.c',
)
plugin_deps = [oclvision_dep, engine_dep, gst_base_dep, json_dep, cc.find_library('dl', required: false)]

plugin = shared_library('gstoclvision', plugin_sources, base_sources, common_sources,
  dependencies: plugin_deps,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0',
  install_rpath: ':'.join(get_option('prefix') / get_option('libdir'), private_libdir))
