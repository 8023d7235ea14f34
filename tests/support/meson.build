# ThreadSanitizer has to be told of GLib's locks.
tsan_sources = get_option('b_sanitize').contains('thread') ? files('tsan.c') : []

# check itself is left out: GStreamer's tests bring their own copy of it.
support_dep = declare_dependency(dependencies: engine_dep, sources: tsan_sources,
  link_with: static_library('support', 'support.c', 'frames.c', 'models.c',
    dependencies: engine_dep))

rig_sources = files('chain.c', 'rig.c')
