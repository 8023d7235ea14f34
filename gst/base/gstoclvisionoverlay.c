/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/gstoclvisionoverlay.h"

#include "gst/common/gstoclvisionbus.h"
#include "gst/common/gstoclvisioncuda.h"
#include "gst/common/gstoclvisionlayout.h"
#include "ocl/base/host.h"

#define COMPOSITION GST_CAPS_FEATURE_META_GST_VIDEO_OVERLAY_COMPOSITION
#define BOTH_FEATURES GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY ", " COMPOSITION
#define CAPS_WITH(features) "; " GST_OCL_VISION_CAPS_WITH_FEATURES (features)
#define OVERLAY_CAPS GST_OCL_VISION_CAPS CAPS_WITH (BOTH_FEATURES) CAPS_WITH (COMPOSITION)

static GstStaticPadTemplate sink_template = GST_STATIC_PAD_TEMPLATE ("sink", GST_PAD_SINK,
    GST_PAD_ALWAYS, GST_STATIC_CAPS (OVERLAY_CAPS GST_OCL_VISION_OR_CUDA_CAPS));
static GstStaticPadTemplate src_template =
    GST_STATIC_PAD_TEMPLATE ("src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS (OVERLAY_CAPS));

/* All on the streaming thread. */
typedef struct
{
  GstVideoInfo info;
  OclWorkers *workers;
  OclText *text;
  gboolean has_warned_of_text;
  gboolean downloads; /* the input is in CUDA memory */
  gboolean attaches; /* the output caps have the composition feature */
  gboolean must_ask; /* downstream has not been asked since the caps or the links changed */
  gboolean is_wanted; /* it said that it draws compositions */
} GstOclVisionOverlayPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (
    GstOclVisionOverlay, gst_ocl_vision_overlay, GST_TYPE_BASE_TRANSFORM)

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (gst_ocl_vision_overlay_parent_class)

static GstOclVisionOverlayPrivate *
get_private (GstBaseTransform *base)
{
  return gst_ocl_vision_overlay_get_instance_private (GST_OCL_VISION_OVERLAY (base));
}

OclText *
gst_ocl_vision_overlay_get_text (GstOclVisionOverlay *self)
{
  return get_private (GST_BASE_TRANSFORM (self))->text;
}

static gboolean
has_composition (const GstCaps *caps, guint index)
{
  return gst_caps_features_contains (gst_caps_get_features (caps, index), COMPOSITION);
}

static GstCaps *
with_feature (const GstCaps *caps, const gchar *feature)
{
  GstCaps *copy = gst_caps_copy (caps);

  gst_caps_set_features_simple (copy, gst_caps_features_new (feature, NULL));
  return copy;
}

/* The feature is written both with and without the memory's, and the two do not intersect. */
static GstCaps *
with_composition (const GstCaps *caps)
{
  GstCaps *both = gst_caps_copy (caps);

  gst_caps_set_features_simple (
      both, gst_caps_features_new (GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY, COMPOSITION, NULL));
  return gst_caps_merge (both, with_feature (caps, COMPOSITION));
}

/* The feature may be added on the way down, and never taken away. CUDA memory becomes system
 * memory. */
static GstCaps *
gst_ocl_vision_overlay_transform_caps (
    GstBaseTransform *base, GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  g_autoptr (GstCaps) other = gst_caps_copy (caps);

  if (direction == GST_PAD_SRC) {
    gst_caps_set_features_simple (other, NULL);
    other = gst_caps_merge (other, gst_caps_ref (caps));
    other = gst_caps_merge (other, with_feature (caps, GST_OCL_VISION_CUDA_FEATURE));
  } else {
    for (guint i = 0; i < gst_caps_get_size (other); i++) {
      if (gst_ocl_vision_cuda_is_in_caps (other, i))
        gst_caps_set_features (other, i, NULL);
    }
    other = gst_caps_merge (other, with_composition (caps));
  }

  return filter != NULL ? gst_caps_intersect_full (filter, other, GST_CAPS_INTERSECT_FIRST)
                        : g_steal_pointer (&other);
}

static GstCaps *
gst_ocl_vision_overlay_fixate_caps (
    GstBaseTransform *base, GstPadDirection direction, GstCaps *caps, GstCaps *choices)
{
  guint chosen = 0;

  for (guint i = gst_caps_get_size (choices); i-- > 0;) {
    if (has_composition (choices, i) == get_private (base)->is_wanted)
      chosen = i;
  }

  GstCaps *result = gst_caps_fixate (gst_caps_copy_nth (choices, chosen));
  gst_caps_unref (choices);
  return result;
}

static gboolean
gst_ocl_vision_overlay_set_caps (GstBaseTransform *base, GstCaps *input, GstCaps *output)
{
  GstOclVisionOverlayPrivate *private = get_private (base);

  private->downloads = gst_ocl_vision_cuda_is_in_caps (input, 0);
  private->attaches = has_composition (output, 0);
  private->must_ask = TRUE;
  return gst_video_info_from_caps (&private->info, input);
}

/* Sinks such as filesink take any caps and would lose the drawing, and videoscale passes the
 * allocation query on and would misplace it. So both the caps and the query must agree. */
static gboolean
downstream_draws_compositions (GstBaseTransform *base)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (base->srcpad);
  if (caps == NULL)
    return FALSE;

  g_autoptr (GstCaps) offered = with_composition (caps);
  g_autoptr (GstCaps) taken = gst_pad_peer_query_caps (base->srcpad, offered);
  if (gst_caps_is_empty (taken))
    return FALSE;

  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, FALSE);
  return gst_pad_peer_query (base->srcpad, query) &&
      gst_query_find_allocation_meta (query, GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE, NULL);
}

/* Downstream answers the allocation query only once it has caps, so they may change right away. */
static GstFlowReturn
gst_ocl_vision_overlay_submit_input_buffer (
    GstBaseTransform *base, gboolean is_discont, GstBuffer *buffer)
{
  GstOclVisionOverlayPrivate *private = get_private (base);

  if (private->must_ask || gst_pad_needs_reconfigure (base->srcpad)) {
    private->is_wanted = downstream_draws_compositions (base);
    if (private->is_wanted != private->attaches)
      gst_base_transform_reconfigure_src (base);
  }

  GstFlowReturn result = PARENT_CLASS->submit_input_buffer (base, is_discont, buffer);
  private->must_ask = FALSE;
  return result;
}

static gboolean
gst_ocl_vision_overlay_propose_allocation (
    GstBaseTransform *base, GstQuery *decide_query, GstQuery *query)
{
  if (!get_private (base)->downloads)
    return PARENT_CLASS->propose_allocation (base, decide_query, query);
  gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  return TRUE;
}

static GstFlowReturn
gst_ocl_vision_overlay_prepare_output_buffer (
    GstBaseTransform *base, GstBuffer *input, GstBuffer **output)
{
  if (!get_private (base)->downloads)
    return PARENT_CLASS->prepare_output_buffer (base, input, output);
  if ((*output = gst_ocl_vision_cuda_download (input, &get_private (base)->info)) != NULL)
    return GST_FLOW_OK;
  GST_ELEMENT_ERROR (base, RESOURCE, READ,
      ("A frame cannot be read from CUDA memory. See whether nvidia-smi works."), (NULL));
  return GST_FLOW_ERROR;
}

typedef struct
{
  GstOclVisionOverlayFrame frame;
  OclFrameLayout layout;
  GstVideoFrame video;
  OclWorkers *workers;
  OclSurface pixels;
  gboolean is_mapped, failed;
} Frame;

/* Mapping for writing copies memory that another branch of a tee can see. */
const OclSurface *
gst_ocl_vision_overlay_frame_get_pixels (const GstOclVisionOverlayFrame *frame)
{
  Frame *self = (Frame *) frame;
  const GstVideoFormatInfo *format = frame->info->finfo;
  guint plane_of[3];

  if (self->is_mapped || self->failed)
    return self->is_mapped ? &self->pixels : NULL;

  self->is_mapped = gst_video_frame_map (&self->video, frame->info, frame->buffer,
      GST_MAP_READWRITE | GST_VIDEO_FRAME_MAP_FLAG_NO_REF);
  self->failed = !self->is_mapped;
  if (self->failed)
    return NULL;

  for (guint c = 0; c < 3; c++) {
    guint source = GST_VIDEO_FORMAT_INFO_IS_GRAY (format) ? 0 : c;
    plane_of[c] = format->plane[source];
    /* Rounded as in the layout, for P010's V. */
    self->layout.component[c].offset =
        GST_ROUND_UP_N ((gint) format->poffset[source], ocl_sample_get_size (self->layout.sample));
    self->layout.component[c].stride = GST_VIDEO_FRAME_COMP_STRIDE (&self->video, source);
  }
  ocl_surface_init (&self->pixels, &self->layout, (guint8 *const *) self->video.data, plane_of);
  self->pixels.workers = self->workers;
  return &self->pixels;
}

static gboolean
map_for_canvas (OclSurface *surface, gpointer frame)
{
  const OclSurface *pixels = gst_ocl_vision_overlay_frame_get_pixels (frame);

  if (pixels != NULL)
    *surface = *pixels;
  return pixels != NULL;
}

static GstVideoOverlayRectangle *
rectangle_new (const OclCanvasLayer *layer)
{
  OclPicture *picture = ocl_picture_ref (layer->picture);
  gsize size = (gsize) picture->width * picture->height * sizeof (OclColor);
  g_autoptr (GstBuffer) pixels = gst_buffer_new_wrapped_full (GST_MEMORY_FLAG_READONLY,
      picture->pixels, size, 0, size, picture, (GDestroyNotify) ocl_picture_unref);

  gst_buffer_add_video_meta (pixels, GST_VIDEO_FRAME_FLAG_NONE,
      GST_VIDEO_OVERLAY_COMPOSITION_FORMAT_RGB, picture->width, picture->height);

  const OclRect box = layer->box;
  g_autoptr (GstVideoOverlayRectangle) rectangle = gst_video_overlay_rectangle_new_raw (pixels,
      box.x, box.y, box.width, box.height, GST_VIDEO_OVERLAY_FORMAT_FLAG_PREMULTIPLIED_ALPHA);
  if (box.width == picture->width && box.height == picture->height)
    return g_steal_pointer (&rectangle);

  /* gst_video_overlay_composition_blend() takes whatever it has to stretch for straight alpha. */
  return gst_video_overlay_rectangle_new_raw (gst_video_overlay_rectangle_get_pixels_unscaled_raw (
                                                  rectangle, GST_VIDEO_OVERLAY_FORMAT_FLAG_NONE),
      box.x, box.y, box.width, box.height, GST_VIDEO_OVERLAY_FORMAT_FLAG_NONE);
}

/* Many sinks read one composition only, so ours continues any that is there. */
static void
attach_layers (GstBuffer *buffer, const GArray *layers)
{
  GstVideoOverlayCompositionMeta *earlier = gst_buffer_get_video_overlay_composition_meta (buffer);
  g_autoptr (GstVideoOverlayComposition) composition = gst_video_overlay_composition_new (NULL);

  if (earlier != NULL) {
    for (guint i = 0; i < gst_video_overlay_composition_n_rectangles (earlier->overlay); i++)
      gst_video_overlay_composition_add_rectangle (
          composition, gst_video_overlay_composition_get_rectangle (earlier->overlay, i));
    gst_buffer_remove_meta (buffer, &earlier->meta);
  }

  for (guint i = 0; i < layers->len; i++) {
    g_autoptr (GstVideoOverlayRectangle) rectangle =
        rectangle_new (&g_array_index (layers, OclCanvasLayer, i));
    gst_video_overlay_composition_add_rectangle (composition, rectangle);
  }
  gst_buffer_add_video_overlay_composition_meta (buffer, composition);
}

static GstFlowReturn
gst_ocl_vision_overlay_transform_ip (GstBaseTransform *base, GstBuffer *buffer)
{
  GstOclVisionOverlay *self = GST_OCL_VISION_OVERLAY (base);
  GstOclVisionOverlayPrivate *private = get_private (base);
  g_auto (OclCanvas) canvas = { 0 };
  Frame frame = { .frame = { buffer, &private->info, &canvas }, .workers = private->workers };
  g_autoptr (GError) error = NULL;
  gsize extent;

  if (!gst_ocl_vision_layout_from_buffer (&frame.layout, &extent, &private->info, buffer, &error)) {
    gst_ocl_vision_post_failure (GST_ELEMENT (self), GST_MESSAGE_ERROR, error, NULL);
    return GST_FLOW_ERROR;
  }

  canvas.width = frame.layout.width;
  canvas.height = frame.layout.height;
  canvas.map = private->attaches ? NULL : map_for_canvas;
  canvas.user_data = &frame;
  GST_OCL_VISION_OVERLAY_GET_CLASS (self)->draw (self, &frame.frame);

  if (ocl_text_get_error (private->text) != NULL && !private->has_warned_of_text) {
    private->has_warned_of_text = TRUE;
    gst_ocl_vision_post_failure (GST_ELEMENT (self), GST_MESSAGE_WARNING,
        ocl_text_get_error (private->text), "The overlay is drawn without text.");
  }
  if (frame.is_mapped)
    gst_video_frame_unmap (&frame.video);
  if (frame.failed) {
    GST_ELEMENT_ERROR (self, RESOURCE, WRITE,
        ("A frame cannot be mapped for drawing. Put videoconvert before %s, so that it gets frames "
         "in system memory.",
            GST_OBJECT_NAME (self)),
        (NULL));
    return GST_FLOW_ERROR;
  }
  if (canvas.layers != NULL)
    attach_layers (buffer, canvas.layers);
  return GST_FLOW_OK;
}

static gboolean
gst_ocl_vision_overlay_start (GstBaseTransform *base)
{
  get_private (base)->workers = ocl_workers_acquire (ocl_host_get_cpu_count (OCL_HOST_ROOT));
  get_private (base)->is_wanted = FALSE;
  get_private (base)->text = ocl_text_new ();
  get_private (base)->has_warned_of_text = FALSE;
  return TRUE;
}

static gboolean
gst_ocl_vision_overlay_stop (GstBaseTransform *base)
{
  g_clear_pointer (&get_private (base)->workers, ocl_workers_release);
  g_clear_pointer (&get_private (base)->text, ocl_text_free);
  return TRUE;
}

static void
gst_ocl_vision_overlay_class_init (GstOclVisionOverlayClass *klass)
{
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  gst_element_class_add_static_pad_template (GST_ELEMENT_CLASS (klass), &sink_template);
  gst_element_class_add_static_pad_template (GST_ELEMENT_CLASS (klass), &src_template);
  transform_class->start = gst_ocl_vision_overlay_start;
  transform_class->stop = gst_ocl_vision_overlay_stop;
  transform_class->transform_caps = gst_ocl_vision_overlay_transform_caps;
  transform_class->fixate_caps = gst_ocl_vision_overlay_fixate_caps;
  transform_class->set_caps = gst_ocl_vision_overlay_set_caps;
  transform_class->submit_input_buffer = gst_ocl_vision_overlay_submit_input_buffer;
  transform_class->propose_allocation = gst_ocl_vision_overlay_propose_allocation;
  transform_class->prepare_output_buffer = gst_ocl_vision_overlay_prepare_output_buffer;
  transform_class->transform_ip = gst_ocl_vision_overlay_transform_ip;
  gst_type_mark_as_plugin_api (GST_TYPE_OCL_VISION_OVERLAY, 0);
}

static void
gst_ocl_vision_overlay_init (GstOclVisionOverlay *self)
{
}
