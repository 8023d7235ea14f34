/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The engine's side of a device memory. The plugin makes them, and the library reads them. */
#pragma once

#include "gst/oclvision/gstoclvisioncontext-private.h"

#define GST_OCL_VISION_MEMORY_TYPE "OclVisionMemory"

/* On system memory from a GstOclVisionBufferPool, which the device reads without staging. */
#define GST_OCL_VISION_MEMORY_FLAG_POOLED GST_MEMORY_FLAG_LAST

typedef struct
{
  GstMemory parent;
  GstOclVisionContext *context;
  OclBuffer *buffer;
  GMutex lock;
  gpointer host; /* NULL until the first map */
} GstOclVisionMemory;
