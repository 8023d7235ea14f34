/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/gstoclvisionallocation.h"

#include "gst/common/gstoclvisionbus.h"
#include "gst/common/gstoclvisioncuda.h"
#include "gst/oclvision/gstoclvisionbufferpool.h"

/* Whether @pool gives plain system memory, as a converter's does, where ours is page-locked. */
static gboolean
is_slower_than_ours (GstBufferPool *pool, GstOclVisionContext *context)
{
  if (G_OBJECT_TYPE (pool) != GST_TYPE_VIDEO_BUFFER_POOL ||
      ocl_context_get_device (context->engine)->unified_memory)
    return FALSE;

  g_autoptr (GstStructure) config = gst_buffer_pool_get_config (pool);
  GstAllocator *allocator = NULL;

  gst_buffer_pool_config_get_allocator (config, &allocator, NULL);
  return allocator == NULL || g_strcmp0 (allocator->mem_type, GST_ALLOCATOR_SYSMEM) == 0;
}

gboolean
gst_ocl_vision_propose_pool (
    GstElement *element, GstOclVisionBinding *binding, GstQuery *query, guint held)
{
  g_autoptr (GstOclVisionContext) context = gst_ocl_vision_binding_get_context (binding);
  g_autoptr (GstBufferPool) pool = NULL;
  guint size = 0, min = 0, max = 0;
  gboolean needs_pool;
  GstVideoInfo info;
  GstCaps *caps;

  gst_query_parse_allocation (query, &caps, &needs_pool);
  if (caps == NULL || !gst_video_info_from_caps (&info, caps))
    return FALSE;

  /* A producer of CUDA memory brings its own pool, and no such frame is held. */
  if (gst_ocl_vision_cuda_is_in_caps (caps, 0))
    return TRUE;

  if (gst_query_get_n_allocation_pools (query) == 0)
    gst_query_add_allocation_pool (query, NULL, 0, 0, 0);
  gst_query_parse_nth_allocation_pool (query, 0, &pool, &size, &min, &max);

  size = MAX (size, (guint) info.size);
  if (held > 0)
    min = MAX (min, 1) + held;
  if (max > 0)
    max = MAX (min, max);

  if (needs_pool && context != NULL && (pool == NULL || is_slower_than_ours (pool, context))) {
    gst_clear_object (&pool);
    pool = gst_ocl_vision_buffer_pool_new (context);
    gst_ocl_vision_post_pool_failures (element, pool);
    GstStructure *config = gst_buffer_pool_get_config (pool);
    gst_buffer_pool_config_set_params (config, caps, size, min, max);
    if (!gst_buffer_pool_set_config (pool, config))
      gst_clear_object (&pool);
  }
  gst_query_set_nth_allocation_pool (query, 0, pool, size, min, max);
  return TRUE;
}
