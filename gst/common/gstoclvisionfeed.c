/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisionfeed.h"

#include "ocl/base/error.h"

typedef struct
{
  GMutex lock;
  GHashTable *listeners; /* from user data to function */
} Feed;

static GQuark
feed_quark (void)
{
  return g_quark_from_static_string ("gst-ocl-vision-feed");
}

static Feed *
get_feed (gpointer element)
{
  return g_object_get_qdata (element, feed_quark ());
}

static void
feed_free (gpointer data)
{
  Feed *feed = data;

  g_mutex_clear (&feed->lock);
  g_hash_table_unref (feed->listeners);
  g_free (feed);
}

void
gst_ocl_vision_feed_install (GstElement *element)
{
  Feed *feed = g_new (Feed, 1);

  g_mutex_init (&feed->lock);
  feed->listeners = g_hash_table_new (NULL, NULL);
  g_object_set_qdata_full (G_OBJECT (element), feed_quark (), feed, feed_free);
}

gboolean
gst_ocl_vision_feed_is_installed (GstElement *element)
{
  return get_feed (element) != NULL;
}

static void
tell_listener (gpointer user_data, gpointer func, gpointer news)
{
  ((GstOclVisionNewsFunc) func) (news, user_data);
}

void
gst_ocl_vision_feed_publish (GstElement *element, GstOclVisionNews news)
{
  Feed *feed = get_feed (element);

  g_mutex_lock (&feed->lock);
  g_hash_table_foreach (feed->listeners, tell_listener, &news);
  g_mutex_unlock (&feed->lock);
}

static void
collect_publisher (const GValue *item, gpointer publishers)
{
  GstElement *element = g_value_get_object (item);

  if (get_feed (element) != NULL && !g_ptr_array_find (publishers, element, NULL))
    g_ptr_array_add (publishers, gst_object_ref (element));
}

static GPtrArray *
list_publishers (GstBin *bin, const gchar *name)
{
  GPtrArray *publishers = g_ptr_array_new_with_free_func (gst_object_unref);
  g_autoptr (GstIterator) elements = gst_bin_iterate_recurse (bin);

  while (gst_iterator_foreach (elements, collect_publisher, publishers) == GST_ITERATOR_RESYNC)
    gst_iterator_resync (elements);
  for (guint i = publishers->len; name != NULL && i-- > 0;) {
    if (g_strcmp0 (GST_OBJECT_NAME (publishers->pdata[i]), name) != 0)
      g_ptr_array_remove_index (publishers, i);
  }
  return publishers;
}

GstElement *
gst_ocl_vision_feed_find (GstElement *listener, const gchar *name, GError **error)
{
  g_autoptr (GstObject) bin = gst_object_get_parent (GST_OBJECT (listener));

  while (GST_IS_BIN (bin)) {
    g_autoptr (GPtrArray) publishers = list_publishers (GST_BIN (bin), name);
    g_autoptr (GstObject) inner = bin;

    bin = gst_object_get_parent (inner);
    if (publishers->len == 1)
      return gst_object_ref (publishers->pdata[0]);
    if (publishers->len > 1) {
      g_set_error (error, OCL_ERROR, OCL_ERROR_SETTINGS,
          "The pipeline has %u visionevents. Give each its own name, and set events-from to one.",
          publishers->len);
      return NULL;
    }
  }
  if (name != NULL)
    g_set_error (error, OCL_ERROR, OCL_ERROR_SETTINGS,
        "events-from is \"%s\", and the pipeline has no visionevents of that name.", name);
  else
    g_set_error (error, OCL_ERROR, OCL_ERROR_SETTINGS,
        "The pipeline has no visionevents. Put one on the branch that analyses the video.");
  return NULL;
}

void
gst_ocl_vision_feed_subscribe (GstElement *element, GstOclVisionNewsFunc func, gpointer user_data)
{
  Feed *feed = get_feed (element);

  g_mutex_lock (&feed->lock);
  g_hash_table_insert (feed->listeners, user_data, (gpointer) func);
  g_mutex_unlock (&feed->lock);
}

void
gst_ocl_vision_feed_unsubscribe (GstElement *element, gpointer user_data)
{
  Feed *feed = get_feed (element);

  g_mutex_lock (&feed->lock);
  g_hash_table_remove (feed->listeners, user_data);
  g_mutex_unlock (&feed->lock);
}
