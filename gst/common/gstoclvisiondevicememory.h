/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes the memory that gst/oclvision/gstoclvisionmemory.h describes. */
#pragma once

#include "gst/oclvision/gstoclvisionmemory-private.h"

/* The first @size bytes of @buffer, whose stream has finished, as read-only memory. */
GstMemory *gst_ocl_vision_device_memory_new (
    GstOclVisionContext *context, OclBuffer *buffer, gsize size);
