/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The plugin's elements. Each defines its entry with GST_ELEMENT_REGISTER_DEFINE. */
#pragma once

#include <gst/gst.h>

#define GST_OCL_VISION_AUTHOR "The gst-oclvision authors"

/* The flags of a property that takes effect with the next frame. */
#define GST_OCL_VISION_LIVE_PROPERTY \
  (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING)
GST_ELEMENT_REGISTER_DECLARE (patchmatchflow);
GST_ELEMENT_REGISTER_DECLARE (caffeclassify);
GST_ELEMENT_REGISTER_DECLARE (classifyoverlay);
GST_ELEMENT_REGISTER_DECLARE (eventgate);
GST_ELEMENT_REGISTER_DECLARE (floenc);
GST_ELEMENT_REGISTER_DECLARE (flowinterpolate);
GST_ELEMENT_REGISTER_DECLARE (flowoverlay);
GST_ELEMENT_REGISTER_DECLARE (flowstabilize);
GST_ELEMENT_REGISTER_DECLARE (flowtrack);
GST_ELEMENT_REGISTER_DECLARE (motionregions);
GST_ELEMENT_REGISTER_DECLARE (visiondetect);
GST_ELEMENT_REGISTER_DECLARE (visionevents);
GST_ELEMENT_REGISTER_DECLARE (visionjsonenc);
