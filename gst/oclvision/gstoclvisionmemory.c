/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:gstoclvisionmemory
 * @title: GstOclVisionMemory
 * @short_description: A result that stays on the device
 *
 * With `patchmatchflow output=device` or `output=both`, the flow meta holds the vectors in such a
 * memory. An application's own kernel reads it as a `cl_mem`, and gst_memory_map() downloads it,
 * once. It is read-only, and complete by the time it leaves the element, so any queue of its
 * context may read it. The element uses it again after the last reference is gone.
 */
#include "gst/oclvision/gstoclvisionmemory.h"

#include "gst/oclvision/gstoclvisionmemory-private.h"

/**
 * gst_is_ocl_vision_memory:
 * @memory: a memory
 *
 * Returns: whether @memory lives on a device of this plugin
 */
gboolean
gst_is_ocl_vision_memory (GstMemory *memory)
{
  return memory != NULL && gst_memory_is_type (memory, GST_OCL_VISION_MEMORY_TYPE);
}

/**
 * gst_ocl_vision_memory_get_cl_mem:
 * @memory: a memory for which gst_is_ocl_vision_memory() holds
 *
 * Keep a reference to @memory until the commands that read the result have finished.
 *
 * Returns: (transfer none) (nullable): the `cl_mem`, or %NULL on `device=native`
 */
gpointer
gst_ocl_vision_memory_get_cl_mem (GstMemory *memory)
{
  g_return_val_if_fail (gst_is_ocl_vision_memory (memory), NULL);

  return ocl_buffer_get_cl_mem (((GstOclVisionMemory *) memory)->buffer);
}

/**
 * gst_ocl_vision_memory_get_context:
 * @memory: a memory for which gst_is_ocl_vision_memory() holds
 *
 * Returns: (transfer none): the context that @memory lives on. It is another one after a lost
 *   device was recovered.
 */
GstOclVisionContext *
gst_ocl_vision_memory_get_context (GstMemory *memory)
{
  g_return_val_if_fail (gst_is_ocl_vision_memory (memory), NULL);

  return ((GstOclVisionMemory *) memory)->context;
}
