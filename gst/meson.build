# SPDX-License-Identifier: LGPL-2.1-or-later
gst_req = '>= 1.22'
gst_dep = dependency('gstreamer-1.0', version: gst_req)
gst_base_dep = dependency('gstreamer-base-1.0', version: gst_req)
gst_video_dep = dependency('gstreamer-video-1.0', version: gst_req)

subdir('oclvision')
subdir('common')
subdir('base')
subdir('elements')
