/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The type of the `quality` property of the elements that measure flow. */
#pragma once

#include <gst/gst.h>

/* Its values are OclFlowQuality's. */
GType gst_ocl_vision_flow_quality_get_type (void);
