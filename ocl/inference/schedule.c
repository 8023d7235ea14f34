/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/inference/schedule.h"

/* Boxes without an id show the same thing from this intersection over union on, the usual bar for
 * a detection to count as a hit. */
#define ANONYMOUS_OVERLAP 0.5

/* Bounds the search where ids never repeat and the interval is long. */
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

/* The index of the entry that @roi continues, among those from @first on; else their count. */
static guint
find_entry (const GPtrArray *entries, guint first, const OclRoi *roi)
{
  gdouble best = roi->is_tracked ? -1 : roi->id > 0 ? 0 : ANONYMOUS_OVERLAP;
  guint found = entries->len;

  for (guint i = first; i < entries->len; i++) {
    const OclRoi *earlier = &((const Entry *) entries->pdata[i])->roi;

    if (earlier->type != roi->type || earlier->id != roi->id)
      continue;

    gdouble overlap = intersection_over_union (&earlier->box, &roi->box);

    if (overlap > best) {
      best = overlap;
      found = i;
    }
  }
  return found;
}

void
ocl_schedule_advance (OclSchedule *schedule, const OclRoi *rois, guint n_rois, guint64 timestamp)
{
  GPtrArray *entries = schedule->entries;

  schedule->now = (FrameTime){ schedule->now.number + 1, timestamp };
  schedule->n_present = n_rois;
  for (guint i = 0; i < n_rois; i++) {
    guint found = find_entry (entries, i, &rois[i]);

    if (found == entries->len)
      g_ptr_array_add (entries, g_memdup2 (&(Entry){ .job_index = NO_JOB }, sizeof (Entry)));

    Entry *entry = entries->pdata[found];

    entries->pdata[found] = entries->pdata[i];
    entries->pdata[i] = entry;
    entry->roi = rois[i];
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
