/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Joins the engine's log to GST_DEBUG. Private to the library. */
#pragma once

#include <gst/gst.h>

/* Registers a debug category for each of the engine's, and sends its messages there. Call once. */
G_GNUC_INTERNAL void gst_ocl_vision_debug_init (void);
