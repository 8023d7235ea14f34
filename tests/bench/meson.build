executable('bench-tensor', 'tensor.c', dependencies: support_dep)
executable('bench-net-profile', 'net-profile.c', dependencies: [support_dep, dependency('threads')],
  c_args: '-ffp-contract=fast')
if get_option('gstreamer')
  executable('bench-pipeline', 'pipeline.c', dependencies: gst_video_dep)
endif
