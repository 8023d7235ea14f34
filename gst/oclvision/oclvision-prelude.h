/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What every public header starts with. */
#pragma once

#include <gst/gst.h>

#ifdef BUILDING_GST_OCL_VISION
#define GST_OCL_VISION_API extern __attribute__ ((visibility ("default")))
#else
#define GST_OCL_VISION_API extern
#endif
