# SPDX-License-Identifier: LGPL-2.1-or-later
gst_req = '>= 1.22'
gst_dep = dependency('gstreamer-1.0', version: gst_req)
gst_base_dep = dependency('gstreamer-base-1.0', version: gst_req)
gst_video_dep = dependency('gstreamer-video-1.0', version: gst_req)

config.set10('HAVE_CUDA_MEMORY', get_option('nvcodec').require(config.get('HAVE_CUDA'),
  error_message: 'CUDA memory is read by device=cuda, which is not built.').allowed())

subdir('oclvision')
subdir('common')
subdir('base')
subdir('elements')
