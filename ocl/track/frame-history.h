/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Coarse copies of the last frames and their fields, with which a tracker goes back to the frame
 * that a late detection describes. */
#pragma once

#include "ocl/image/field.h"
#include "ocl/image/picture.h"

/* Over eight seconds at 30 frames a second. A frame takes at most 200 KiB, and its notes. */
#define OCL_MAX_PAST_FRAMES 256

/* The way to a frame from the one before. */
typedef struct
{
  gfloat elapsed; /* seconds */
  const OclField *field; /* may be NULL */
  gfloat field_span; /* the last part of @elapsed, which the field covers */
} OclFlowStep;

typedef struct
{
  OclFlowStep step;
  const OclPicture *picture; /* may be NULL */
  GByteArray *notes; /* for the caller to fill */
} OclPastFrame;

typedef struct _OclFrameHistory OclFrameHistory;

OclFrameHistory *ocl_frame_history_new (void);
void ocl_frame_history_free (OclFrameHistory *self);
void ocl_frame_history_clear (OclFrameHistory *self);

/* Adds a frame, and forgets those that are over @duration seconds older. */
void ocl_frame_history_add (
    OclFrameHistory *self, const OclFlowStep *step, const OclPicture *picture, gfloat duration);

/* The age of the frame that is nearest to @lag seconds before the newest, or -1 if that was not
 * kept. A full history offers its oldest frame instead. */
gint ocl_frame_history_find (const OclFrameHistory *self, gfloat lag);

/* The frame that @age others have followed, valid until the history changes. */
const OclPastFrame *ocl_frame_history_get (const OclFrameHistory *self, guint age);
