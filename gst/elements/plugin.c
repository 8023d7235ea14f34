/* Loading the plugin touches no device: the registry scanner forks, and may have no driver. */
#include "config.h"

#include "gst/elements/gstoclvisionelements.h"

static gboolean
plugin_init (GstPlugin *plugin)
{
  gboolean registered = TRUE;

  registered &= GST_ELEMENT_REGISTER (patchmatchflow, plugin);
  registered &= GST_ELEMENT_REGISTER (caffeclassify, plugin);
  registered &= GST_ELEMENT_REGISTER (classifyoverlay, plugin);
  registered &= GST_ELEMENT_REGISTER (floenc, plugin);
  registered &= GST_ELEMENT_REGISTER (flowoverlay, plugin);
  registered &= GST_ELEMENT_REGISTER (motionregions, plugin);
  registered &= GST_ELEMENT_REGISTER (visionjsonenc, plugin);
  return registered;
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, oclvision,
    "Motion and classes on any OpenCL device", plugin_init, PACKAGE_VERSION, "LGPL", PACKAGE,
    "Unknown package origin")
