# SPDX-License-Identifier: LGPL-2.1-or-later
executable('bench-tensor', 'tensor.c', dependencies: support_dep)
executable('bench-flow-profile', 'flow-profile.c', dependencies: support_dep)
executable('bench-flow-cues', 'flow-cues.c', dependencies: [support_dep, known_answers_dep])
executable('bench-net-profile', 'net-profile.c', dependencies: [support_dep, dependency('threads')],
  c_args: '-ffp-contract=fast')
executable('bench-gpu-tiles', 'gpu-tiles.c', gpu_layer_sources, dependencies: support_dep)
if get_option('gstreamer')
  executable('bench-pipeline', 'pipeline.c', dependencies: gst_video_dep)
  executable('bench-crowd', 'crowd.c', dependencies: gst_test_deps)
  executable('bench-regions', 'regions.c',
    dependencies: [gst_video_dep, dependency('gstreamer-check-1.0')])
  executable('bench-overlay', 'overlay.c', dependencies: gst_test_deps)
  executable('bench-gpu-cameras', 'gpu-cameras.c', 'footage.c', dependencies: gst_test_deps)
endif
