/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A video frame on the device, in the format that it arrived in. */
#pragma once

#include "ocl/image/sample.h"
#include "ocl/image/view.h"
#include "ocl/runtime/runtime.h"

/* A frame's buffer has this many readable bytes after its last sample, so that a vector load that
 * starts on a sample stays inside. */
#define OCL_FRAME_PADDING 256

/* Offsets, strides and the crop's origin may differ from one frame to the next. */
typedef struct
{
  OclBuffer *buffer; /* not owned */
  OclFrameLayout layout;
  OclView view; /* only nets heed it; coordinates are those of the stored pixels */
} OclFrame;

/* How far into its buffer a kernel may read a frame of @layout, the padding included. */
static inline gsize
ocl_frame_layout_get_reach (const OclFrameLayout *layout)
{
  gsize reach = 0;

  for (guint c = 0; c < G_N_ELEMENTS (layout->component); c++) {
    const OclComponentLayout *component = &layout->component[c];
    gsize row = (gsize) (layout->top + layout->height - 1) >> component->shift_y;
    gsize column = (gsize) (layout->left + layout->width - 1) >> component->shift_x;
    reach = MAX (reach, component->offset + row * component->stride + column * component->step);
  }
  return reach + ocl_sample_get_size (layout->sample) + OCL_FRAME_PADDING;
}

/* Makes a YUV frame's chroma components stand for its luma, as those of a grey frame do. */
static inline void
ocl_frame_layout_drop_chroma (OclFrameLayout *layout)
{
  layout->component[1] = layout->component[2] = layout->component[0];
}

/* What changes from one frame to the next, for recording and replaying the launches that take a
 * frame's buffer and OCL_STRUCT (@frame->layout). */
#define OCL_FRAME_BINDINGS 2

static inline void
ocl_frame_get_bindings (const OclFrame *frame, OclBinding bindings[OCL_FRAME_BINDINGS])
{
  bindings[0] = OCL_BIND_BUFFER (frame->buffer, ocl_frame_layout_get_reach (&frame->layout));
  bindings[1] = OCL_BIND_MEMORY (&frame->layout, sizeof (frame->layout));
}
