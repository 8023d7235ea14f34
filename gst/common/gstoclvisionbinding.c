/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisionbinding.h"

#include "gst/common/gstoclvisioncuda.h"

struct _GstOclVisionBinding
{
  GstElement *element;
  gchar *selector;
  OclStream *stream;
  GstOclVisionFrameMapper *mapper;

  GMutex lock; /* for the rest */
  GstOclVisionContext *context;
  guint64 memory_limit;
  GPtrArray *accounts;
  gchar *device_name; /* it outlasts the context, so that `stats` can be read after a run */
  guint64 past_allocations;
  guint64 recoveries;
};

GstOclVisionBinding *
gst_ocl_vision_binding_new (GstElement *element)
{
  GstOclVisionBinding *self = g_new0 (GstOclVisionBinding, 1);

  self->element = element;
  self->accounts = g_ptr_array_new_with_free_func ((GDestroyNotify) ocl_account_unref);
  g_mutex_init (&self->lock);
  return self;
}

void
gst_ocl_vision_binding_free (GstOclVisionBinding *self)
{
  gst_ocl_vision_binding_unbind (self);
  g_ptr_array_unref (self->accounts);
  g_mutex_clear (&self->lock);
  g_free (self->device_name);
  g_free (self);
}

/* Takes @context, which may be NULL. */
static void
set_context (GstOclVisionBinding *self, GstOclVisionContext *context)
{
  g_mutex_lock (&self->lock);
  g_autoptr (GstOclVisionContext) old = self->context;
  self->context = context;
  if (old != NULL)
    ocl_context_request_limit (old->engine, self, 0);
  if (context != NULL) {
    ocl_context_request_limit (context->engine, self, self->memory_limit);
    g_free (self->device_name);
    self->device_name = g_strdup (gst_ocl_vision_context_get_device_name (context));
  }
  g_mutex_unlock (&self->lock);
}

gboolean
gst_ocl_vision_binding_bind (GstOclVisionBinding *self, const gchar *selector, GError **error)
{
  if (self->context != NULL)
    return TRUE;

  GstOclVisionContext *context = gst_ocl_vision_find_context (self->element, selector, error);
  if (context == NULL)
    return FALSE;
  self->selector = g_strdup (selector);
  set_context (self, context);
  gst_ocl_vision_cuda_announce (self->element, context->engine);
  return TRUE;
}

void
gst_ocl_vision_binding_unbind (GstOclVisionBinding *self)
{
  gst_ocl_vision_binding_drop_stream (self);
  set_context (self, NULL);
  g_clear_pointer (&self->selector, g_free);
}

gboolean
gst_ocl_vision_binding_recover (GstOclVisionBinding *self, const GError *failure, GError **error)
{
  if (self->context == NULL) {
    g_propagate_error (error, g_error_copy (failure));
    return FALSE;
  }

  g_autoptr (OclContext) next =
      ocl_context_recover (self->context->engine, self->selector, failure, error);
  if (next == NULL)
    return FALSE;
  if (next != self->context->engine) {
    set_context (self, gst_ocl_vision_context_new_for_engine (next));
    gst_ocl_vision_announce_context (self->element, self->context);
  }

  g_mutex_lock (&self->lock);
  self->recoveries++;
  g_mutex_unlock (&self->lock);
  return TRUE;
}

OclStream *
gst_ocl_vision_binding_get_stream (GstOclVisionBinding *self, GError **error)
{
  if (self->stream != NULL)
    return self->stream;

  g_autofree gchar *name = gst_element_get_name (self->element);
  self->stream = ocl_stream_new (self->context->engine, name, OCL_STREAM_DEFAULT, error);
  if (self->stream != NULL) {
    self->mapper = gst_ocl_vision_frame_mapper_new (self->element, self->context, self->stream);
    gst_ocl_vision_binding_add_account (self, ocl_stream_get_account (self->stream));
  }
  return self->stream;
}

GstOclVisionFrameMapper *
gst_ocl_vision_binding_get_mapper (GstOclVisionBinding *self)
{
  return self->mapper;
}

/* With the lock held. */
static OclUsage
get_own_usage (GstOclVisionBinding *self)
{
  OclUsage sum = { .allocations = self->past_allocations };

  for (guint i = 0; i < self->accounts->len; i++) {
    OclUsage usage = ocl_account_get_usage (g_ptr_array_index (self->accounts, i));

    sum.allocations += usage.allocations;
    sum.bytes_in_use += usage.bytes_in_use;
    sum.bytes_spilled += usage.bytes_spilled;
  }
  return sum;
}

void
gst_ocl_vision_binding_drop_stream (GstOclVisionBinding *self)
{
  g_clear_pointer (&self->mapper, gst_ocl_vision_frame_mapper_free);
  g_clear_pointer (&self->stream, ocl_stream_free);

  g_mutex_lock (&self->lock);
  self->past_allocations = get_own_usage (self).allocations;
  g_ptr_array_set_size (self->accounts, 0);
  g_mutex_unlock (&self->lock);
}

void
gst_ocl_vision_binding_post_warnings (GstOclVisionBinding *self)
{
  gchar *text;

  while (self->context != NULL && (text = ocl_context_pop_warning (self->context->engine)) != NULL)
    gst_element_message_full (self->element, GST_MESSAGE_WARNING, GST_RESOURCE_ERROR,
        GST_RESOURCE_ERROR_FAILED, text, NULL, __FILE__, GST_FUNCTION, __LINE__);
}

GstOclVisionContext *
gst_ocl_vision_binding_get_context (GstOclVisionBinding *self)
{
  g_mutex_lock (&self->lock);

  GstOclVisionContext *context = self->context != NULL ? gst_object_ref (self->context) : NULL;
  g_mutex_unlock (&self->lock);
  return context;
}

void
gst_ocl_vision_binding_set_memory_limit (GstOclVisionBinding *self, guint64 bytes)
{
  g_mutex_lock (&self->lock);
  self->memory_limit = bytes;
  if (self->context != NULL)
    ocl_context_request_limit (self->context->engine, self, bytes);
  g_mutex_unlock (&self->lock);
}

guint64
gst_ocl_vision_binding_get_memory_limit (GstOclVisionBinding *self)
{
  g_mutex_lock (&self->lock);
  guint64 bytes = self->memory_limit;
  g_mutex_unlock (&self->lock);
  return bytes;
}

void
gst_ocl_vision_binding_add_account (GstOclVisionBinding *self, OclAccount *account)
{
  g_mutex_lock (&self->lock);
  if (!g_ptr_array_find (self->accounts, account, NULL))
    g_ptr_array_add (self->accounts, ocl_account_ref (account));
  g_mutex_unlock (&self->lock);
}

guint
gst_ocl_vision_binding_take_launches (GstOclVisionBinding *self)
{
  guint launches = 0;

  g_mutex_lock (&self->lock);
  for (guint i = 0; i < self->accounts->len; i++)
    launches += ocl_account_take_launches (g_ptr_array_index (self->accounts, i));
  g_mutex_unlock (&self->lock);
  return launches;
}

void
gst_ocl_vision_binding_add_stats (GstOclVisionBinding *self, GstStructure *stats)
{
  g_mutex_lock (&self->lock);
  OclContext *engine = self->context != NULL ? self->context->engine : NULL;
  OclUsage all = engine != NULL ? ocl_context_get_usage (engine) : (OclUsage){ 0 };
  OclUsage own = get_own_usage (self);
  g_autofree gchar *owners = engine != NULL ? ocl_context_describe_usage (engine) : g_strdup ("");

  /* clang-format off */
  gst_structure_set (stats,
      "device", G_TYPE_STRING, self->device_name != NULL ? self->device_name : "",
      "recoveries", G_TYPE_UINT64, self->recoveries,
      "allocations", G_TYPE_UINT64, own.allocations,
      "own-bytes", G_TYPE_UINT64, own.bytes_in_use + own.bytes_spilled,
      "bytes-in-use", G_TYPE_UINT64, all.bytes_in_use,
      "bytes-spilled", G_TYPE_UINT64, all.bytes_spilled,
      "bytes-by-owner", G_TYPE_STRING, owners, NULL);
  /* clang-format on */
  g_mutex_unlock (&self->lock);
}

void
gst_ocl_vision_binding_clear_stats (GstOclVisionBinding *self)
{
  g_mutex_lock (&self->lock);
  self->past_allocations = 0;
  self->recoveries = 0;
  g_mutex_unlock (&self->lock);
}
