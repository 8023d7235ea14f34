# SPDX-License-Identifier: LGPL-2.1-or-later
gst_folder = meson.project_source_root() / 'gst'

mapper_sources = files(
  gst_folder / 'common/gstoclvisioncategories.c',
  gst_folder / 'common/gstoclvisioncuda.c',
  gst_folder / 'common/gstoclvisionframe.c',
  gst_folder / 'common/gstoclvisionframemapper.c',
  gst_folder / 'common/gstoclvisionlayout.c',
  gst_folder / 'common/gstoclvisionuploader.c',
  gst_folder / 'common/gstoclvisionuploadmeta.c',
)

gst_tests += {
  'analyser': {'sources': files('analyser.c')},
  'layout': {
    'sources': files('layout.c', gst_folder / 'common/gstoclvisionlayout.c'),
    'devices': [],
  },
  'debug': {'sources': files('debug.c'), 'devices': [test_devices[0]]},
  'memory': {'sources': files('memory.c') + mapper_sources, 'suites': ['threads']},
  'missed': {'sources': files('missed.c'), 'devices': [test_devices[0]]},
  'pacer': {
    'sources': files('pacer.c', gst_folder / 'base/gstoclvisionpacer.c'),
    'deps': [gst_base_dep],
    'devices': [],
  },
  'streams': {'sources': files('streams.c'), 'suites': ['threads']},
  'view': {'sources': files('view.c'), 'devices': [test_devices[0]]},
  'upload': {'sources': files('upload.c'), 'deps': [dependency('gstreamer-allocators-1.0')]},
}

# A sanitizer's own memory would count as growth.
gst_tests += {
  'longrun': {
    'sources': files('longrun.c'),
    'deps': opencl_dep.found() ? [driver_dep] : [],
    'suites': ['slow'],
  },
}

if opencl_dep.found()
  gst_tests += {
    'faults': {
      'sources': files('faults.c'),
      'deps': [driver_dep],
      'devices': ['opencl-cpu'],
      'suites': ['driver'],
    },
    'filter-faults': {
      'sources': files('filter-faults.c'),
      'deps': [driver_dep],
      'devices': ['opencl-cpu'],
      'suites': ['slow'],
    },
    'transfers': {
      'sources': files('transfers.c'),
      'deps': [driver_dep],
      'devices': ['opencl-cpu'],
      'suites': ['driver'],
    },
  }
endif

if has_cuda_stand_in and config.get('HAVE_CUDA_MEMORY') == 1
  gst_tests += {
    'cuda-memory': {
      'sources': files('cuda-memory.c'),
      'deps': [cuda_stand_in_dep],
      'devices': [],
      'env': cuda_stand_in_env,
    },
  }
endif

# This one chooses its devices itself. It starts GStreamer's tools, which no sanitizer is linked into.
if test_devices.length() == 2
  gst_tests += {
    'devices': {
      'sources': files('devices.c'),
      'deps': [driver_dep, gio_dep],
      'devices': [],
      'suites': ['slow', 'spawns'],
    },
  }
endif
