# SPDX-License-Identifier: LGPL-2.1-or-later
library_name = 'gstoclvision-' + api_version
library_sources = files(
  'gstoclvisionbufferpool.c',
  'gstoclvisionclassmeta.c',
  'gstoclvisioncontext.c',
  'gstoclvisiondebug.c',
  'gstoclvisiondetectionmeta.c',
  'gstoclvisionevent.c',
  'gstoclvisionflowmeta.c',
  'gstoclvisiongeometry.c',
  'gstoclvisionhostcopy.c',
  'gstoclvisionmemory.c',
  'gstoclvisionobject.c',
  'gstoclvisionobjectedit.c',
  'gstoclvisionobjectlist.c',
  'gstoclvisionobjectmeta.c',
  'gstoclvisionplace.c',
  'gstoclvisionregionmeta.c',
  'gstoclvisionresults.c',
  'gstoclvisionrestore.c',
  'gstoclvisionserializer.c',
  'gstoclvisiontracksmeta.c',
  'gstoclvisionweakmeta.c',
)
library_headers = files(
  'gstoclvisionbufferpool.h',
  'gstoclvisionclassmeta.h',
  'gstoclvisioncontext.h',
  'gstoclvisiondetectionmeta.h',
  'gstoclvisionevent.h',
  'gstoclvisionflowmeta.h',
  'gstoclvisionmemory.h',
  'gstoclvisionobject.h',
  'gstoclvisionplace.h',
  'gstoclvisionregionmeta.h',
  'gstoclvisionresults.h',
  'gstoclvisiontracksmeta.h',
  'oclvision-prelude.h',
  'oclvision.h',
)
library_public_deps = [gst_dep, gst_video_dep]
analytics_dep = dependency('gstreamer-analytics-1.0', version: '>= 1.24',
  required: get_option('analytics'))
config.set('HAVE_ANALYTICS', analytics_dep.found())
library_sources += files(
  analytics_dep.found() ? 'gstoclvisionanalytics.c' : 'gstoclvisionanalytics-none.c')
library_private_deps = [engine_dep, analytics_dep]

oclvision_lib = shared_library(library_name, library_sources,
  c_args: '-DBUILDING_GST_OCL_VISION',
  dependencies: library_public_deps + library_private_deps,
  gnu_symbol_visibility: 'hidden',
  version: '0.0.0',
  install: true,
  install_rpath: private_libdir)

oclvision_dep = declare_dependency(link_with: oclvision_lib, include_directories: root_inc,
  dependencies: library_public_deps)

install_headers(library_headers, subdir: 'gstreamer-1.0/gst/oclvision')

# The library is named by its flag, which keeps its private dependencies out of the file.
import('pkgconfig').generate(
  name: 'gstreamer-oclvision-' + api_version,
  description: 'Motion and classes from the oclvision GStreamer plugin',
  libraries: ['-L${libdir}', '-l' + library_name],
  requires: ['gstreamer-1.0', 'gstreamer-video-1.0'],
  subdirs: 'gstreamer-1.0')

# The scanner runs the library, which it cannot do for another machine or under a sanitizer.
introspection = get_option('introspection').disable_auto_if(
  meson.is_cross_build() or get_option('b_sanitize') != 'none')
introspection = introspection.require(
  dependency('gobject-introspection-1.0', required: introspection).found() and
  find_program('g-ir-scanner', required: introspection).found())

typelib = []
if introspection.allowed()
  typelib = import('gnome').generate_gir(oclvision_lib,
    sources: library_sources + library_headers,
    namespace: 'GstOclVision',
    nsversion: api_version,
    identifier_prefix: 'GstOclVision',
    symbol_prefix: ['gst_ocl_vision', 'gst'],
    header: 'gst/oclvision/oclvision.h',
    export_packages: 'gstreamer-oclvision-' + api_version,
    includes: ['Gst-1.0', 'GstVideo-1.0'],
    include_directories: root_inc,
    dependencies: library_public_deps + engine_dep,
    extra_args: ['--quiet', '--add-init-section=extern void gst_init (int *, char ***); ' +
      'g_setenv ("GST_REGISTRY_DISABLE", "yes", TRUE); gst_init (NULL, NULL);'],
    fatal_warnings: get_option('werror'),
    install: true)
endif
