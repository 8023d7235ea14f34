/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Loading the plugin touches no device: the registry scanner forks, and may have no driver. */
#include "config.h"

#include "gst/common/gstoclvisioncategories.h"
#include "gst/elements/gstoclvisionelements.h"
#include "gst/oclvision/oclvision.h"
#include "gst/oclvision/gstoclvisionweakmeta-private.h"

static gboolean
plugin_init (GstPlugin *plugin)
{
  gboolean registered = TRUE;

  /* This also registers the engine's debug categories. */
  g_type_ensure (GST_TYPE_OCL_VISION_CONTEXT);
  gst_ocl_vision_categories_init ();

  /* A serialised meta is found by its name. */
  gst_ocl_vision_class_meta_get_info ();
  gst_ocl_vision_detection_meta_get_info ();
  gst_ocl_vision_event_meta_get_info ();
  gst_ocl_vision_flow_meta_get_info ();
  gst_ocl_vision_object_meta_get_info ();
  gst_ocl_vision_place_meta_get_info ();
  gst_ocl_vision_region_meta_get_info ();
  gst_ocl_vision_tracks_meta_get_info ();
  _gst_ocl_vision_weak_meta_get_info ();

  registered &= GST_ELEMENT_REGISTER (patchmatchflow, plugin);
  registered &= GST_ELEMENT_REGISTER (caffeclassify, plugin);
  registered &= GST_ELEMENT_REGISTER (classifyoverlay, plugin);
  registered &= GST_ELEMENT_REGISTER (eventgate, plugin);
  registered &= GST_ELEMENT_REGISTER (floenc, plugin);
  registered &= GST_ELEMENT_REGISTER (flowinterpolate, plugin);
  registered &= GST_ELEMENT_REGISTER (flowoverlay, plugin);
  registered &= GST_ELEMENT_REGISTER (flowstabilize, plugin);
  registered &= GST_ELEMENT_REGISTER (flowtrack, plugin);
  registered &= GST_ELEMENT_REGISTER (motionregions, plugin);
  registered &= GST_ELEMENT_REGISTER (visiondetect, plugin);
  registered &= GST_ELEMENT_REGISTER (visionevents, plugin);
  registered &= GST_ELEMENT_REGISTER (visionjsonenc, plugin);
  return registered;
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, oclvision,
    "Motion and classes on any OpenCL device", plugin_init, PACKAGE_VERSION, "LGPL", PACKAGE,
    "Unknown package origin")
