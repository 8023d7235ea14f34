/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides which regions the model runs on in each frame, and carries results over to later frames.
 *
 * All regions run once per interval, together, so that they share a batch. In between only new ones
 * do. Used by one thread at a time. */
#pragma once

#include "ocl/base/geometry.h"
#include "ocl/inference/result.h"

typedef struct _OclSchedule OclSchedule;

/* A region of interest, or the whole frame. It continues a region of an earlier frame that has its
 * type and id. Many detectors leave ids at 0 or only number each frame's regions, so the two boxes
 * must also overlap, unless the id is known to come from a tracker. */
typedef struct
{
  OclRect box;
  guint32 type;
  gint id;
  gboolean is_tracked;
} OclRoi;

typedef struct
{
  const OclResult *result; /* NULL if none has finished yet */
  guint age; /* in frames */
  guint64 timestamp; /* of the frame that the model ran on */
} OclScheduledResult;

OclSchedule *ocl_schedule_new (void);
void ocl_schedule_free (OclSchedule *schedule);

/* Forgets all regions, and any job that has not been completed. */
void ocl_schedule_reset (OclSchedule *schedule);

/* Moves on to the next frame. */
void ocl_schedule_advance (
    OclSchedule *schedule, const OclRoi *rois, guint n_rois, guint64 timestamp);

/* The boxes of this frame that are due, as a job of OclRect; NULL if there are none. A job
 * is completed, with an OclResult for each box, on this frame or a later one, before the next is
 * taken. */
GArray *ocl_schedule_take_job (OclSchedule *schedule, guint interval);
void ocl_schedule_complete_job (OclSchedule *schedule, const GPtrArray *results);

/* The newest result for this frame's region @index, valid until the next call of another kind. */
OclScheduledResult ocl_schedule_get_result (const OclSchedule *schedule, guint index);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclSchedule, ocl_schedule_free)
