/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisionbus.h"

#include "ocl/base/error.h"

static GstResourceError
get_resource_code (const GError *error)
{
  if (error->domain != OCL_ERROR)
    return GST_RESOURCE_ERROR_FAILED;

  switch ((OclError) error->code) {
    case OCL_ERROR_NO_PLATFORM:
    case OCL_ERROR_NO_DEVICE:
    case OCL_ERROR_NOT_FOUND:
      return GST_RESOURCE_ERROR_NOT_FOUND;
    case OCL_ERROR_NO_PERMISSION:
      return GST_RESOURCE_ERROR_NOT_AUTHORIZED;
    case OCL_ERROR_NO_MEMORY:
      return GST_RESOURCE_ERROR_NO_SPACE_LEFT;
    case OCL_ERROR_READ:
      return GST_RESOURCE_ERROR_OPEN_READ;
    case OCL_ERROR_FORMAT:
    case OCL_ERROR_UNSUPPORTED:
      return GST_RESOURCE_ERROR_READ;
    case OCL_ERROR_LIMIT:
    case OCL_ERROR_SETTINGS:
    case OCL_ERROR_WRONG_TASK:
      return GST_RESOURCE_ERROR_SETTINGS;
    default:
      return GST_RESOURCE_ERROR_FAILED;
  }
}

void
gst_ocl_vision_post_failure (
    GstElement *element, GstMessageType type, const GError *error, const gchar *suffix)
{
  gboolean is_gst = error->domain == GST_STREAM_ERROR || error->domain == GST_RESOURCE_ERROR ||
      error->domain == GST_CORE_ERROR;

  gst_element_message_full (element, type, is_gst ? error->domain : GST_RESOURCE_ERROR,
      is_gst ? error->code : (gint) get_resource_code (error),
      g_strjoin (" ", error->message, suffix, NULL), NULL, __FILE__, GST_FUNCTION, __LINE__);
}

static void
post_pool_failure (GstBufferPool *pool, const GError *error, GWeakRef *poster)
{
  g_autoptr (GstElement) element = g_weak_ref_get (poster);

  if (element != NULL)
    gst_ocl_vision_post_failure (element, GST_MESSAGE_ERROR, error, NULL);
}

static void
free_weak_ref (gpointer ref, GClosure *closure)
{
  g_weak_ref_clear (ref);
  g_free (ref);
}

void
gst_ocl_vision_post_pool_failures (GstElement *element, GstBufferPool *pool)
{
  GWeakRef *poster = g_new0 (GWeakRef, 1);

  g_weak_ref_init (poster, element);
  g_signal_connect_data (
      pool, "no-memory", G_CALLBACK (post_pool_failure), poster, free_weak_ref, 0);
}
