# SPDX-License-Identifier: LGPL-2.1-or-later
examples = {}
examples_app_dep = dependency('gstreamer-app-1.0', required: get_option('examples'))

if examples_app_dep.found()
  examples += {
    'appsink': executable('appsink', 'appsink.c', dependencies: [oclvision_dep, examples_app_dep]),
    'objects': executable('objects', 'objects.c', dependencies: oclvision_dep),
  }
  if opencl_dep.found()
    examples += {
      'own-kernel': executable('own-kernel', 'own-kernel.c',
        dependencies: [oclvision_dep, opencl_dep]),
    }
  endif
endif
