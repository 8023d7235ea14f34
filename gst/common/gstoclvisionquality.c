/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisionquality.h"

#include "ocl/flow/params.h"

GType
gst_ocl_vision_flow_quality_get_type (void)
{
  static const GEnumValue qualities[] = {
    { OCL_FLOW_QUALITY_FAST, "Fastest, and least accurate", "fast" },
    { OCL_FLOW_QUALITY_BALANCED, "Accurate, in real time", "balanced" },
    { OCL_FLOW_QUALITY_BEST, "Most accurate, and slowest", "best" },
    { 0 },
  };
  static GType type;

  if (g_once_init_enter (&type))
    g_once_init_leave (&type, g_enum_register_static ("GstPatchMatchFlowQuality", qualities));
  return type;
}
