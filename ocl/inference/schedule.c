/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/inference/schedule.h"

#include "ocl/base/box-index.h"

/* Boxes without an id show the same thing from this intersection over union on, the usual bar for
 * a detection to count as a hit. */
#define ANONYMOUS_OVERLAP 0.5

/* Bounds the memory where ids never repeat and the interval is long. */
#define MAX_MISSING 256

#define NO_JOB G_MAXUINT

typedef struct
{
  guint64 number, timestamp;
} FrameTime;

typedef struct
{
  OclRoi roi; /* as last seen */
  guint job_index; /* its place in the job that is under way, or NO_JOB */
  OclResult *result;
  FrameTime source;
} Entry;

struct _OclSchedule
{
  /* This frame's regions in order, then those that went missing since the last round. */
  GPtrArray *entries;
  guint n_present;
  FrameTime now, job;
  guint64 last_round; /* the frame on which everything was last due; 0 for never */
};

static void
entry_free (gpointer data)
{
  Entry *entry = data;

  g_clear_pointer (&entry->result, ocl_result_unref);
  g_free (entry);
}

OclSchedule *
ocl_schedule_new (void)
{
  OclSchedule *schedule = g_new0 (OclSchedule, 1);

  schedule->entries = g_ptr_array_new_with_free_func (entry_free);
  return schedule;
}

void
ocl_schedule_free (OclSchedule *schedule)
{
  g_ptr_array_unref (schedule->entries);
  g_free (schedule);
}

void
ocl_schedule_reset (OclSchedule *schedule)
{
  g_ptr_array_set_size (schedule->entries, 0);
  schedule->n_present = 0;
  schedule->last_round = 0;
}

static gdouble
intersection_over_union (const OclRect *a, const OclRect *b)
{
  gint width = MIN (a->x + a->width, b->x + b->width) - MAX (a->x, b->x);
  gint height = MIN (a->y + a->height, b->y + b->height) - MAX (a->y, b->y);
  gdouble shared = (gdouble) MAX (width, 0) * MAX (height, 0);

  return shared / ((gdouble) a->width * a->height + (gdouble) b->width * b->height - shared);
}

/* Takes the entry that @roi continues out of the array into which @index points; NULL if there is
 * none. Only the nearest box is tried: at worst, the model then runs on a region once more. */
static Entry *
take_entry (OclBoxIndex *index, const OclRoi *roi)
{
  const gdouble needed = roi->is_tracked ? -1 : roi->id > 0 ? 0 : ANONYMOUS_OVERLAP;
  /* Boxes with that much overlap differ by less than their size in place, and again in size. */
  const gint64 limit = needed >= ANONYMOUS_OVERLAP ? 2 * ((gint64) roi->box.width + roi->box.height)
                                                   : OCL_ANY_DISTANCE;
  Entry **slot = ocl_box_index_find (index, ocl_box_key (roi->type, roi->id), roi->box, limit);

  if (slot == NULL || *slot == NULL ||
      !(intersection_over_union (&(*slot)->roi.box, &roi->box) > needed))
    return NULL;
  return g_steal_pointer (slot);
}

void
ocl_schedule_advance (OclSchedule *schedule, const OclRoi *rois, guint n_rois, guint64 timestamp)
{
  g_autoptr (OclBoxIndex) index = ocl_box_index_new ();
  GPtrArray *entries = schedule->entries;
  gsize n_earlier;
  g_autofree Entry **earlier = (Entry **) g_ptr_array_steal (entries, &n_earlier);

  for (gsize i = 0; i < n_earlier; i++) {
    const OclRoi *roi = &earlier[i]->roi;
    ocl_box_index_add (index, ocl_box_key (roi->type, roi->id), roi->box, &earlier[i]);
  }

  schedule->now = (FrameTime){ schedule->now.number + 1, timestamp };
  schedule->n_present = n_rois;
  for (guint i = 0; i < n_rois; i++) {
    Entry *entry = take_entry (index, &rois[i]);

    if (entry == NULL)
      entry = g_memdup2 (&(Entry){ .job_index = NO_JOB }, sizeof (Entry));
    entry->roi = rois[i];
    g_ptr_array_add (entries, entry);
  }
  for (gsize i = 0; i < n_earlier; i++) {
    if (earlier[i] != NULL)
      g_ptr_array_add (entries, earlier[i]);
  }
  if (entries->len > n_rois + MAX_MISSING)
    g_ptr_array_set_size (entries, (gint) n_rois);
}

GArray *
ocl_schedule_take_job (OclSchedule *schedule, guint interval)
{
  GArray *job = NULL;
  gboolean is_round =
      schedule->last_round == 0 || schedule->now.number - schedule->last_round >= interval;

  if (is_round) {
    schedule->last_round = schedule->now.number;
    g_ptr_array_set_size (schedule->entries, (gint) schedule->n_present);
  }
  for (guint i = 0; i < schedule->n_present; i++) {
    Entry *entry = schedule->entries->pdata[i];

    if (!is_round && entry->result != NULL)
      continue;
    if (job == NULL)
      job = g_array_new (FALSE, FALSE, sizeof (OclRect));
    entry->job_index = job->len;
    g_array_append_val (job, entry->roi.box);
  }
  schedule->job = schedule->now;
  return job;
}

void
ocl_schedule_complete_job (OclSchedule *schedule, const GPtrArray *results)
{
  for (guint i = 0; i < schedule->entries->len; i++) {
    Entry *entry = schedule->entries->pdata[i];

    if (entry->job_index == NO_JOB)
      continue;
    g_clear_pointer (&entry->result, ocl_result_unref);
    entry->result = ocl_result_ref (results->pdata[entry->job_index]);
    entry->source = schedule->job;
    entry->job_index = NO_JOB;
  }
}

OclScheduledResult
ocl_schedule_get_result (const OclSchedule *schedule, guint index)
{
  const Entry *entry = schedule->entries->pdata[index];

  return (OclScheduledResult){ entry->result, (guint) (schedule->now.number - entry->source.number),
    entry->source.timestamp };
}
