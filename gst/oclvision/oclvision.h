/* The one header that applications include. Link with `pkg-config gstreamer-oclvision-1.0`. */
#pragma once

#include <gst/oclvision/gstoclvisioncontext.h>
