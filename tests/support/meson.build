# SPDX-License-Identifier: LGPL-2.1-or-later
# The sanitizers have to be told of GLib's locks and of its one leak.
sanitizer_glue = []
foreach sanitizer, source : {'thread': 'tsan.c', 'address': 'lsan.c'}
  if get_option('b_sanitize').contains(sanitizer)
    sanitizer_glue += static_library(sanitizer + '-glue', source, dependencies: engine_dep)
  endif
endforeach

# check itself is left out: GStreamer's tests bring their own copy of it.
support_dep = declare_dependency(dependencies: engine_dep, link_whole: sanitizer_glue,
  link_with: static_library('support', 'support.c', 'launches.c', 'frames.c', 'models.c', 'protobuf.c',
    'detectors.c', 'inference.c', dependencies: engine_dep))

rig_sources = files('chain.c', 'crossing.c', 'results.c', 'rig.c', 'shaky.c', 'tracks.c')

# Its cl*() functions must be the program's own, so that the engine finds them before the loader's.
if opencl_dep.found()
  driver_dep = declare_dependency(link_args: '-Wl,--export-dynamic',
    dependencies: [opencl_dep, cc.find_library('dl', required: false)],
    link_whole: static_library('driver', 'driver.c', 'spoil.c',
      dependencies: [engine_dep, opencl_dep]))
endif

# The stand-in runs the kernels of `native`.
has_cuda_stand_in = has_cuda and config.get('HAVE_NATIVE')
if has_cuda_stand_in
  subdir('cuda')
endif
