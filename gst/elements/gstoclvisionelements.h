/* The plugin's elements. Each defines its entry with GST_ELEMENT_REGISTER_DEFINE. */
#pragma once

#include <gst/gst.h>

#define GST_OCL_VISION_AUTHOR "The gst-oclvision authors"
GST_ELEMENT_REGISTER_DECLARE (patchmatchflow);
GST_ELEMENT_REGISTER_DECLARE (caffeclassify);
