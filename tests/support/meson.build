# check itself is left out: GStreamer's tests bring their own copy of it.
support_dep = declare_dependency(dependencies: engine_dep,
  link_with: static_library('support', 'support.c', 'frames.c', dependencies: engine_dep))
