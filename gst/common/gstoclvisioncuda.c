/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* libgstcuda is loaded at run time, like the driver: it belongs to gst-plugins-bad, and its headers
 * need CUDA's. What is declared here of it has been the same from 1.22 to 1.28. */
#include "gst/common/gstoclvisioncuda.h"

#include <dlfcn.h>

#include "gst/common/gstoclvisioncategories.h"
#include "gst/common/gstoclvisionlayout.h"
#include "ocl/base/lock.h"

#define GST_CAT_DEFAULT gst_ocl_vision_context_debug

#define LIBRARY "libgstcuda-1.0.so.0"
#define CONTEXT_TYPE "gst.cuda.context"
#define MEMORY_TYPE "gst.cuda.memory"
#define MAP_CUDA (GST_MAP_FLAG_LAST << 1)

/* The start of a GstCudaMemory. */
typedef struct
{
  GstMemory parent;
  GstObject *context;
} CudaMemory;

typedef struct
{
  gboolean (*load_library) (void);
  GstObject *(*context_new_wrapped) (gpointer handle, gint device);
  gpointer (*context_get_handle) (GstObject *context);
  void (*memory_sync) (GstMemory *memory); /* NULL in 1.22, whose elements wait before they push */
} Library;

/* The GstCudaContext around one of ours, for as long as anyone uses it. */
typedef struct
{
  OclContext *context;
  GWeakRef wrapper;
} Loan;

static GMutex loans_lock;
static GList *loans;

static gpointer
load_library (gpointer unused)
{
  static Library library;
  gpointer handle = dlopen (LIBRARY, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);

  if (handle == NULL) {
    GST_INFO ("CUDA memory is not used: %s", dlerror ());
    return NULL;
  }
  library = (Library){
    dlsym (handle, "gst_cuda_load_library"),
    dlsym (handle, "gst_cuda_context_new_wrapped"),
    dlsym (handle, "gst_cuda_context_get_handle"),
    dlsym (handle, "gst_cuda_memory_sync"),
  };
  if (library.load_library == NULL || library.context_new_wrapped == NULL ||
      library.context_get_handle == NULL || !library.load_library ()) {
    GST_WARNING ("CUDA memory is not used: " LIBRARY " does not work with this driver");
    return NULL;
  }
  return &library;
}

/* NULL unless @context is a CUDA one and the library works. */
static const Library *
get_library (OclContext *context)
{
  static GOnce library = G_ONCE_INIT;

  if (!HAVE_CUDA_MEMORY || ocl_context_get_cuda_context (context) == NULL)
    return NULL;
  return g_once (&library, load_library, NULL);
}

static void
end_loan (gpointer data)
{
  Loan *loan = data;

  g_mutex_lock (&loans_lock);
  loans = g_list_remove (loans, loan);
  g_mutex_unlock (&loans_lock);
  g_weak_ref_clear (&loan->wrapper);
  ocl_context_unref (loan->context);
  g_free (loan);
}

/* All get the same wrapper, since nvcodec copies frames between elements that have different ones.
 */
static GstObject *
get_wrapper (const Library *library, OclContext *context)
{
  GstObject *wrapper = NULL;
  OCL_SCOPED_LOCK (&loans_lock);

  for (GList *link = loans; link != NULL; link = link->next) {
    Loan *loan = link->data;

    if (loan->context == context && (wrapper = g_weak_ref_get (&loan->wrapper)) != NULL)
      return wrapper;
  }

  wrapper = library->context_new_wrapped (
      ocl_context_get_cuda_context (context), ocl_context_get_cuda_device (context));
  if (wrapper == NULL)
    return NULL;

  Loan *loan = g_new0 (Loan, 1);
  loan->context = ocl_context_ref (context);
  g_weak_ref_init (&loan->wrapper, wrapper);
  loans = g_list_prepend (loans, loan);
  g_object_set_data_full (G_OBJECT (wrapper), "gst-ocl-vision-loan", loan, end_loan);
  return wrapper;
}

/* It is not persistent, so it gives way to an application's, and ends with the pipeline's run. */
static GstContext *
make_offer (OclContext *context)
{
  const Library *library = get_library (context);
  g_autoptr (GstObject) wrapper = library != NULL ? get_wrapper (library, context) : NULL;

  if (wrapper == NULL)
    return NULL;

  GstContext *offer = gst_context_new (CONTEXT_TYPE, FALSE);
  gst_structure_set (gst_context_writable_structure (offer), CONTEXT_TYPE, G_OBJECT_TYPE (wrapper),
      wrapper, "cuda-device-id", G_TYPE_UINT, (guint) ocl_context_get_cuda_device (context), NULL);
  return offer;
}

void
gst_ocl_vision_cuda_announce (GstElement *element, OclContext *context)
{
  GstContext *offer = make_offer (context);

  if (offer != NULL)
    gst_element_post_message (element, gst_message_new_have_context (GST_OBJECT (element), offer));
}

gboolean
gst_ocl_vision_cuda_answer_query (GstQuery *query, OclContext *context)
{
  const gchar *type;

  if (GST_QUERY_TYPE (query) != GST_QUERY_CONTEXT || !gst_query_parse_context_type (query, &type) ||
      !g_str_equal (type, CONTEXT_TYPE))
    return FALSE;

  g_autoptr (GstContext) offer = make_offer (context);
  if (offer != NULL)
    gst_query_set_context (query, offer);
  return offer != NULL;
}

gboolean
gst_ocl_vision_cuda_can_read (GstBuffer *buffer, OclContext *context)
{
  return gst_buffer_n_memory (buffer) == 1 &&
      gst_memory_is_type (gst_buffer_peek_memory (buffer, 0), MEMORY_TYPE) &&
      get_library (context) != NULL;
}

static void
release_memory (gpointer data)
{
  g_autofree GstMapInfo *map = data;
  GstMemory *memory = map->memory; /* unmapping may clear @map */

  gst_memory_unmap (memory, map);
  gst_memory_unlock (memory, GST_LOCK_FLAG_EXCLUSIVE);
  gst_memory_unref (memory);
}

/* The memory is held as shared, so that a writer gets other memory and a pool does not use it
 * again. */
static GstMapInfo *
hold_memory (GstMemory *memory)
{
  GstMapInfo map;

  if (!gst_memory_lock (memory, GST_LOCK_FLAG_EXCLUSIVE))
    return NULL;
  if (!gst_memory_map (memory, &map, GST_MAP_READ | MAP_CUDA)) {
    gst_memory_unlock (memory, GST_LOCK_FLAG_EXCLUSIVE);
    return NULL;
  }
  gst_memory_ref (memory);
  return g_memdup2 (&map, sizeof (map));
}

OclBuffer *
gst_ocl_vision_cuda_wrap (
    GstBuffer *buffer, OclAccount *account, gboolean *is_local, GError **error)
{
  OclContext *context = ocl_account_get_context (account);
  const Library *library = get_library (context);
  GstMemory *memory = gst_buffer_peek_memory (buffer, 0);
  GstMapInfo *map = hold_memory (memory);

  if (map == NULL) {
    g_set_error_literal (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED,
        "A frame's CUDA memory cannot be mapped for reading. The element that produces it may "
        "still be writing to it.");
    return NULL;
  }
  /* Our streams do not wait for the producer's. */
  if (library->memory_sync != NULL)
    library->memory_sync (memory);
  *is_local = library->context_get_handle (((CudaMemory *) memory)->context) ==
      ocl_context_get_cuda_context (context);
  return ocl_buffer_wrap (account, "CUDA frame", map->data, map->size, map, release_memory, error);
}

GstBuffer *
gst_ocl_vision_cuda_download (GstBuffer *buffer, const GstVideoInfo *info)
{
  g_autoptr (GstBuffer) copy = gst_buffer_new_allocate (NULL, info->size, NULL);
  GstVideoFrame from, to;
  gboolean copied = FALSE;

  if (!gst_video_frame_map (&from, info, buffer, GST_MAP_READ))
    return NULL;
  if (gst_video_frame_map (&to, info, copy, GST_MAP_WRITE)) {
    copied = gst_video_frame_copy (&to, &from);
    gst_video_frame_unmap (&to);
  }
  gst_video_frame_unmap (&from);
  if (!copied || !gst_buffer_copy_into (copy, buffer, GST_BUFFER_COPY_METADATA, 0, -1))
    return NULL;
  return g_steal_pointer (&copy);
}

gboolean
gst_ocl_vision_cuda_is_in_caps (const GstCaps *caps, guint index)
{
  return gst_caps_features_contains (
      gst_caps_get_features (caps, index), GST_OCL_VISION_CUDA_FEATURE);
}

GstCaps *
gst_ocl_vision_cuda_narrow_caps (GstCaps *caps, OclContext *context)
{
  guint n_cuda = 0;

  for (guint i = 0; i < gst_caps_get_size (caps); i++)
    n_cuda += gst_ocl_vision_cuda_is_in_caps (caps, i);
  if (n_cuda == 0 || n_cuda == gst_caps_get_size (caps) || get_library (context) != NULL)
    return caps;

  caps = gst_caps_make_writable (caps);
  for (guint i = gst_caps_get_size (caps); i-- > 0;) {
    if (gst_ocl_vision_cuda_is_in_caps (caps, i))
      gst_caps_remove_structure (caps, i);
  }
  return caps;
}
