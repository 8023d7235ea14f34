/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Divides the frames that pass a gate into clips, announces each on the bus and writes it to a file
 * of its own. A file that fails is a warning. For one thread at a time, with no lock held. */
#pragma once

#include "gst/common/gstoclvisionclip.h"

/* All zero but for the first three members at the start. */
typedef struct
{
  GstElement *element;
  gchar *pattern; /* owned; NULL for no files */
  GstClockTimeDiff max_duration; /* 0 for no limit */

  /*< private >*/
  gboolean is_open;
  gint number;
  GstClockTimeDiff start, end;
  GstCaps *caps;
  GstOclVisionClip *clip;
  gboolean has_warned; /* since a file last succeeded */
} GstOclVisionRecorder;

/* Takes in @frame, which has @caps, and returns whether it begins a clip. */
gboolean gst_ocl_vision_recorder_add (
    GstOclVisionRecorder *self, const GstOclVisionBacklogItem *frame, GstCaps *caps);

/* Ends the clip, if there is one. */
void gst_ocl_vision_recorder_end_clip (GstOclVisionRecorder *self);
