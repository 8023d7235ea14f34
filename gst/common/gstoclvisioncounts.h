/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A monitor's zones, lines and counts, as applications and later elements get them. */
#pragma once

#include "ocl/track/monitor.h"

#include <gst/gst.h>

/* The value of the property `counts`. */
GstStructure *gst_ocl_vision_counts_describe (const OclMonitor *monitor);

/* Adds every zone and line to @buffer, whose frame is @width x @height. */
void gst_ocl_vision_counts_attach (
    const OclMonitor *monitor, GstBuffer *buffer, guint width, guint height);
