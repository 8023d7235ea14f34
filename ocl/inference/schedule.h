/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides what to classify on each frame, and carries results over to later ones.
 *
 * Everything is classified once per interval, together, so that regions share a batch. In between
 * only newcomers are. Used by one thread at a time. */
#pragma once

#include "ocl/inference/classifier.h"

typedef struct _OclSchedule OclSchedule;

/* A thing to be named: a region, or the whole frame. It continues a subject of an earlier frame
 * that has its type and id. Many detectors leave ids at 0 or only number each frame's regions, so
 * the two boxes must also overlap, unless the id is known to come from a tracker. */
typedef struct
{
  OclRect box;
  guint32 type;
  gint id;
  gboolean is_tracked;
} OclSubject;

typedef struct
{
  const OclClassification *classification; /* NULL if none has finished yet */
  guint age; /* in frames */
  guint64 timestamp; /* of the frame that was classified */
} OclScheduledResult;

OclSchedule *ocl_schedule_new (void);
void ocl_schedule_free (OclSchedule *schedule);

/* Forgets all subjects, and any job that has not been completed. */
void ocl_schedule_reset (OclSchedule *schedule);

/* Moves on to the next frame. */
void ocl_schedule_advance (
    OclSchedule *schedule, const OclSubject *subjects, guint n_subjects, guint64 timestamp);

/* The boxes of this frame that are due, as a job of OclRect; NULL if there are none. A job
 * is completed, on this frame or a later one, before the next is taken. */
GArray *ocl_schedule_take_job (OclSchedule *schedule, guint interval);
void ocl_schedule_complete_job (OclSchedule *schedule, GPtrArray *classifications);

/* The newest result for this frame's subject @index, valid until the next call of another kind. */
OclScheduledResult ocl_schedule_get_result (const OclSchedule *schedule, guint index);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclSchedule, ocl_schedule_free)
