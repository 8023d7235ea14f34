/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisionoutbox.h"

#include "gst/common/gstoclvisionbus.h"
#include "gst/common/gstoclvisionfilepattern.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <unistd.h>

/* A disk that takes longer for one picture hangs, and events go on without their snapshots. */
#define PATIENCE (10 * G_TIME_SPAN_SECOND)

/* Of pictures that wait for the disk. */
#define MAX_PENDING_BYTES (256 << 20)

/* Shared by the list of events and the thread. */
typedef struct
{
  GstOclVisionEvent *event;
  GstOclVisionSnapshot *snapshot;
  gchar *name;

  /* Under the lock */
  gboolean is_done;
  gchar *path;
  GError *error;
} Entry;

struct _GstOclVisionOutbox
{
  GstElement *element;
  GQueue entries;
  GThreadPool *writer;
  gboolean has_warned; /* since a snapshot last succeeded */

  GMutex lock;
  GCond progress;
  gsize pending_bytes;
  gint64 deadline; /* for the picture that is being written */
};

static void
entry_clear (gpointer data)
{
  Entry *entry = data;

  g_clear_pointer (&entry->event, gst_ocl_vision_event_free);
  g_clear_pointer (&entry->snapshot, gst_ocl_vision_snapshot_free);
  g_clear_error (&entry->error);
  g_free (entry->name);
  g_free (entry->path);
}

static void
entry_unref (gpointer entry)
{
  g_atomic_rc_box_release_full (entry, entry_clear);
}

static gboolean
write_all (gint descriptor, GstBuffer *bytes)
{
  GstMapInfo map;
  gsize done = 0;

  if (!gst_buffer_map (bytes, &map, GST_MAP_READ))
    return FALSE;
  while (done < map.size) {
    const gssize written = write (descriptor, map.data + done, map.size - done);

    if (written < 0 && errno != EINTR)
      break;
    done += (gsize) MAX (written, 0);
  }
  gst_buffer_unmap (bytes, &map);
  return done == gst_buffer_get_size (bytes);
}

static gchar *
write_file (const gchar *name, GstBuffer *bytes, GError **error)
{
  g_autofree gchar *path = NULL;
  const gint descriptor = gst_ocl_vision_file_create (name, &path);
  gint failure = descriptor < 0 || !write_all (descriptor, bytes) ? errno : 0;

  if (descriptor >= 0 && close (descriptor) != 0 && failure == 0)
    failure = errno;
  if (failure == 0)
    return g_steal_pointer (&path);

  if (descriptor >= 0)
    g_unlink (path);
  g_set_error (error, GST_RESOURCE_ERROR,
      failure == ENOSPC ? GST_RESOURCE_ERROR_NO_SPACE_LEFT : GST_RESOURCE_ERROR_WRITE,
      "The snapshot %s cannot be written: %s.", path, g_strerror (failure));
  return NULL;
}

static void
write_snapshot (gpointer data, gpointer user_data)
{
  GstOclVisionOutbox *self = user_data;
  Entry *entry = data;
  g_autoptr (GstOclVisionSnapshot) snapshot = g_steal_pointer (&entry->snapshot);
  GError *error = NULL;
  g_autoptr (GstBuffer) jpeg = gst_ocl_vision_snapshot_encode (snapshot, &error);
  gchar *path = NULL;

  if (jpeg != NULL)
    path = write_file (entry->name, jpeg, &error);
  else
    g_prefix_error (&error, "The snapshot %s cannot be encoded: ", entry->name);

  g_mutex_lock (&self->lock);
  entry->path = path;
  entry->error = error;
  entry->is_done = TRUE;
  self->pending_bytes -= snapshot->info.size;
  self->deadline = g_get_monotonic_time () + PATIENCE;
  g_cond_signal (&self->progress);
  g_mutex_unlock (&self->lock);
  entry_unref (entry);
}

GstOclVisionOutbox *
gst_ocl_vision_outbox_new (GstElement *element)
{
  GstOclVisionOutbox *self = g_new0 (GstOclVisionOutbox, 1);

  self->element = element;
  self->writer = g_thread_pool_new_full (write_snapshot, self, entry_unref, 1, FALSE, NULL);
  g_mutex_init (&self->lock);
  g_cond_init (&self->progress);
  return self;
}

void
gst_ocl_vision_outbox_free (GstOclVisionOutbox *self)
{
  g_thread_pool_free (self->writer, FALSE, TRUE);
  g_queue_clear_full (&self->entries, entry_unref);
  g_mutex_clear (&self->lock);
  g_cond_clear (&self->progress);
  g_free (self);
}

static GError *
new_slow_disk_error (const Entry *entry)
{
  return g_error_new (GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_WRITE,
      "The disk does not keep up with the snapshot %s.", entry->name);
}

void
gst_ocl_vision_outbox_add (GstOclVisionOutbox *self, GstOclVisionEvent *event,
    GstOclVisionSnapshot *snapshot, const gchar *pattern)
{
  Entry *entry = g_atomic_rc_box_new0 (Entry);

  *entry = (Entry){ event, snapshot, .is_done = TRUE };
  g_queue_push_tail (&self->entries, entry);
  if (snapshot == NULL || pattern == NULL)
    return;

  const GstOclVisionFileValues values = { event->id, event->label,
    event->zones != NULL ? event->zones[0] : NULL, snapshot->time };

  entry->name =
      gst_ocl_vision_file_pattern_expand ("snapshot-location", pattern, &values, &entry->error);
  if (entry->name == NULL)
    return;

  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&self->lock);

  if (self->pending_bytes > MAX_PENDING_BYTES) {
    entry->error = new_slow_disk_error (entry);
    return;
  }
  if (self->pending_bytes == 0)
    self->deadline = g_get_monotonic_time () + PATIENCE;
  self->pending_bytes += snapshot->info.size;
  entry->is_done = FALSE;
  g_thread_pool_push (self->writer, g_atomic_rc_box_acquire (entry), NULL);
}

/* Whether the event of @entry can go. It then has its file, unless @error is set. */
static gboolean
settle (GstOclVisionOutbox *self, Entry *entry, gboolean wait, GError **error)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&self->lock);

  while (!entry->is_done && g_get_monotonic_time () < self->deadline) {
    if (!wait)
      return FALSE;
    g_cond_wait_until (&self->progress, &self->lock, self->deadline);
  }
  entry->event->snapshot = g_steal_pointer (&entry->path);
  *error = entry->is_done ? g_steal_pointer (&entry->error) : new_slow_disk_error (entry);
  return TRUE;
}

GPtrArray *
gst_ocl_vision_outbox_take (GstOclVisionOutbox *self, gboolean wait)
{
  GPtrArray *events = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_ocl_vision_event_free);

  for (GList *link = self->entries.head, *next; link != NULL; link = next) {
    g_autoptr (GError) error = NULL;
    Entry *entry = link->data;

    next = link->next;
    if (!settle (self, entry, wait, &error))
      continue;
    if (error != NULL && !self->has_warned)
      gst_ocl_vision_post_failure (
          self->element, GST_MESSAGE_WARNING, error, "Events go on without snapshots meanwhile.");
    if (error != NULL || entry->event->snapshot != NULL)
      self->has_warned = error != NULL;

    g_ptr_array_add (events, g_steal_pointer (&entry->event));
    g_queue_delete_link (&self->entries, link);
    entry_unref (entry);
  }
  return events;
}
