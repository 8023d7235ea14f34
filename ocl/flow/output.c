/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/flow/output.h"

#include "ocl/flow/camera-rest.h"
#include "ocl/image/field.h"
#include "ocl/image/plane.h"

#define PROBES_SIZE (OCL_FLOW_PROBES * sizeof (OclFlowProbe))

G_STATIC_ASSERT (OCL_FLOW_PROBES <= OCL_CAMERA_MAX_POINTS);

struct _OclFlowOutput
{
  OclStream *stream;
  OclFlowParams params;
  OclFlowOutputShape shape;
  OclKernel *probe;
  OclFlowTarget target;
  OclBuffer *probes;
  OclBufferPool *vector_pool; /* with device_output; otherwise the target keeps one buffer */
  OclFlowOverview overview;
  OclArg coarse; /* the overview's cells */
  gsize field_bytes, overview_bytes; /* what is downloaded of each; may be 0 */
  OclHostPool *host_pool; /* of vectors, confidence and the overview, in a row */
  OclHostBlock *download;
  gboolean writes_in_place; /* the target's vectors and confidence are the download's */
  OclHostBlock *host_probes; /* the frame's, then those of each trace */
  OclCameraPoint points[OCL_FLOW_PROBES];
  OclCameraRest rest;
};

static gboolean
plan_downloads (OclFlowOutput *output, GError **error)
{
  const OclFlowTarget *target = &output->target;
  const gint step = ocl_field_get_overview_step (target->grid.width, target->grid.height);

  if (output->params.overview)
    output->overview = (OclFlowOverview){ ocl_field_count_overview_cells (target->grid.width, step),
      ocl_field_count_overview_cells (target->grid.height, step), step };
  output->overview_bytes = 3 * sizeof (gfloat) * output->overview.width * output->overview.height;
  if (!output->params.skip_download)
    output->field_bytes = target->vectors.size + target->confidence.size;
  if (output->field_bytes + output->overview_bytes > 0)
    output->host_pool = ocl_host_pool_new (
        ocl_stream_get_context (output->stream), output->field_bytes + output->overview_bytes);
  return ocl_plane_allocate (output->stream, &output->coarse, "overview",
      MAX (output->overview_bytes, sizeof (gfloat)), error);
}

static gboolean
plan_field (OclFlowOutput *output, GError **error)
{
  OclStream *stream = output->stream;
  OclArg *vectors = &output->target.vectors, *confidence = &output->target.confidence;

  output->writes_in_place = !output->params.device_output && !output->params.skip_download &&
      ocl_context_get_device (ocl_stream_get_context (stream))->wraps_host_memory;
  if (output->writes_in_place)
    return TRUE;
  if (output->params.device_output)
    output->vector_pool =
        ocl_buffer_pool_new (ocl_stream_get_account (stream), "vectors", vectors->size);
  else if (!ocl_plane_allocate (stream, vectors, "vectors", vectors->size, error))
    return FALSE;
  return ocl_plane_allocate (stream, confidence, "confidence", confidence->size, error);
}

OclFlowOutput *
ocl_flow_output_new (OclStream *stream, OclFamily family, const OclFlowParams *params,
    const OclFlowOutputShape *shape, GError **error)
{
  OclContext *context = ocl_stream_get_context (stream);
  OclAccount *account = ocl_stream_get_account (stream);
  g_autoptr (OclFlowOutput) output = g_new0 (OclFlowOutput, 1);
  OclFlowTarget *target = &output->target;
  gint size = (gint) params->grid_size;
  gint width = (params->width + size - 1) / size, height = (params->height + size - 1) / size;
  gsize plane_size = sizeof (gfloat) * width * height;

  output->stream = stream;
  output->params = *params;
  output->shape = *shape;
  *target = (OclFlowTarget){
    .grid = { width, height, size, shape->scale, params->anchor == OCL_FLOW_ANCHOR_CURRENT },
    .vectors = OCL_BUFFER (NULL, 2 * plane_size),
    .confidence = OCL_BUFFER (NULL, plane_size),
    .lengths = OCL_BUFFER (NULL, ocl_rows_count_spans (family, width, height) * sizeof (gfloat)),
    .costs = OCL_BUFFER (NULL, shape->n_costs * sizeof (gfloat)),
  };

  if (!plan_field (output, error) ||
      !ocl_plane_allocate (stream, &target->lengths, "lengths", target->lengths.size, error) ||
      !ocl_plane_allocate (stream, &target->costs, "costs", target->costs.size, error) ||
      !plan_downloads (output, error))
    return NULL;

  output->probes = ocl_buffer_new (account, "probes", PROBES_SIZE, NULL, error);
  if (output->probes == NULL)
    return NULL;

  g_autoptr (OclHostPool) probe_pool =
      ocl_host_pool_new (context, (1 + shape->n_traces) * PROBES_SIZE);
  output->host_probes = ocl_host_pool_acquire (probe_pool, error);
  if (output->host_probes == NULL)
    return NULL;

  output->probe = ocl_kernel_new (
      context, &(OclKernelDesc){ .program = "flow/probe", .name = "flow_probe" }, error);
  return output->probe != NULL ? g_steal_pointer (&output) : NULL;
}

void
ocl_flow_output_free (OclFlowOutput *output)
{
  g_clear_pointer (&output->target.vectors.buffer, ocl_buffer_unref);
  g_clear_pointer (&output->target.confidence.buffer, ocl_buffer_unref);
  g_clear_pointer (&output->target.lengths.buffer, ocl_buffer_unref);
  g_clear_pointer (&output->target.costs.buffer, ocl_buffer_unref);
  g_clear_pointer (&output->coarse.buffer, ocl_buffer_unref);
  g_clear_pointer (&output->probes, ocl_buffer_unref);
  g_clear_pointer (&output->download, ocl_host_block_unref);
  g_clear_pointer (&output->host_probes, ocl_host_block_unref);
  g_clear_pointer (&output->vector_pool, ocl_buffer_pool_free);
  g_clear_pointer (&output->host_pool, ocl_host_pool_free);
  g_clear_pointer (&output->probe, ocl_kernel_free);
  g_free (output);
}

static gboolean
wrap_download (
    OclFlowOutput *output, OclArg *plane, const gchar *label, gsize offset, GError **error)
{
  plane->buffer = ocl_buffer_wrap (ocl_stream_get_account (output->stream), label,
      (guint8 *) output->download->data + offset, plane->size,
      ocl_host_block_ref (output->download), (GDestroyNotify) ocl_host_block_unref, error);
  return plane->buffer != NULL;
}

const OclFlowTarget *
ocl_flow_output_begin (OclFlowOutput *output, GError **error)
{
  OclFlowTarget *target = &output->target;

  if (output->vector_pool != NULL) {
    target->vectors.buffer = ocl_buffer_pool_acquire (output->vector_pool, error);
    if (target->vectors.buffer == NULL)
      return NULL;
  }
  if (output->host_pool != NULL) {
    output->download = ocl_host_pool_acquire (output->host_pool, error);
    if (output->download == NULL)
      return NULL;
  }
  if (output->writes_in_place &&
      (!wrap_download (output, &target->vectors, "vectors", 0, error) ||
          !wrap_download (output, &target->confidence, "confidence", target->vectors.size, error)))
    return NULL;
  return target;
}

void
ocl_flow_output_get_bindings (
    const OclFlowOutput *output, OclBinding bindings[OCL_FLOW_OUTPUT_BINDINGS])
{
  const OclHostBlock *download = output->download;

  bindings[0] = OCL_BIND_BUFFER (output->target.vectors.buffer, output->target.vectors.size);
  bindings[1] =
      download != NULL ? OCL_BIND_MEMORY (download->data, download->size) : (OclBinding){ 0 };
  bindings[2] = output->writes_in_place
      ? OCL_BIND_BUFFER (output->target.confidence.buffer, output->target.confidence.size)
      : (OclBinding){ 0 };
}

static OclFlowProbe *
get_probes (const OclFlowOutput *output, guint slot)
{
  return (OclFlowProbe *) output->host_probes->data + (gsize) slot * OCL_FLOW_PROBES;
}

static void
read_probes (OclFlowOutput *output, guint slot)
{
  const OclFlowTarget *target = &output->target;
  const gint n_coarse = output->overview.width * output->overview.height;

  ocl_launch (output->stream, output->probe, OCL_RANGE (MAX (OCL_FLOW_PROBES, n_coarse)),
      target->vectors, target->confidence, target->lengths,
      OCL_INT (target->lengths.size / sizeof (gfloat)), target->costs,
      OCL_INT (output->shape.n_costs), OCL_BUFFER (output->probes, PROBES_SIZE),
      OCL_STRUCT (target->grid), output->coarse, OCL_STRUCT (output->overview));
  ocl_stream_read (output->stream, output->probes, 0, get_probes (output, slot), PROBES_SIZE);
}

void
ocl_flow_output_trace (OclFlowOutput *output, guint index)
{
  if (index < output->shape.n_traces)
    read_probes (output, 1 + index);
}

void
ocl_flow_output_download (OclFlowOutput *output)
{
  const OclFlowTarget *target = &output->target;
  guint8 *data = output->download != NULL ? output->download->data : NULL;

  read_probes (output, 0);
  if (output->overview_bytes > 0)
    ocl_stream_read (output->stream, output->coarse.buffer, 0, data + output->field_bytes,
        output->overview_bytes);
  if (output->field_bytes > 0 && !output->writes_in_place) {
    ocl_stream_read (output->stream, target->vectors.buffer, 0, data, target->vectors.size);
    ocl_stream_read (output->stream, target->confidence.buffer, 0, data + target->vectors.size,
        target->confidence.size);
  }
}

static gfloat
get_cost (const OclFlowOutput *output, guint slot)
{
  const OclFlowProbe *probes = get_probes (output, slot);
  gdouble sum = 0;

  for (guint i = 0; i < OCL_FLOW_PROBES; i++)
    sum += probes[i].cost;
  return (gfloat) (sum / output->shape.cost_divisor);
}

static void
summarise (OclFlowOutput *output, OclFlowResult *result)
{
  const OclFlowParams *params = &output->params;
  const OclFlowGrid *grid = &output->target.grid;
  const OclFlowProbe *probes = get_probes (output, 0);
  gfloat centre = 0.5f * (gfloat) (grid->size - 1), back = grid->is_reversed ? 1 : 0;
  gdouble length = 0;

  for (guint i = 0; i < OCL_FLOW_PROBES; i++) {
    const OclFlowProbe *probe = &probes[i];

    length += probe->length;
    output->points[i] = (OclCameraPoint){
      .x = (gfloat) (probe->column * grid->size) + centre - back * probe->u,
      .y = (gfloat) (probe->row * grid->size) + centre - back * probe->v,
      .u = probe->u,
      .v = probe->v,
      .confidence = probe->confidence,
    };
  }
  ocl_camera_fit (output->points, OCL_FLOW_PROBES, params->width, params->height, result->camera);
  if (params->mode == OCL_FLOW_MODE_FLOW && params->reference == OCL_FLOW_REFERENCE_PREVIOUS)
    ocl_camera_rest_update (&output->rest, output->points, OCL_FLOW_PROBES, params->width,
        params->height, result->camera);
  result->grid_width = grid->width;
  result->grid_height = grid->height;
  result->mean_motion = (gfloat) (length / grid->width / grid->height);
  result->match_cost = get_cost (output, 0);

  if (output->shape.n_traces > 0)
    result->iteration_costs = g_array_new (FALSE, FALSE, sizeof (gfloat));
  for (guint i = 0; i < output->shape.n_traces; i++) {
    gfloat cost = get_cost (output, 1 + i);
    g_array_append_val (result->iteration_costs, cost);
  }
}

void
ocl_flow_output_end (OclFlowOutput *output, OclFlowResult *result)
{
  OclFlowTarget *target = &output->target;

  if (result != NULL) {
    summarise (output, result);
    if (output->overview_bytes > 0)
      result->overview =
          ocl_host_block_to_bytes (output->download, output->field_bytes, output->overview_bytes);
    if (output->field_bytes > 0) {
      result->vectors = ocl_host_block_to_bytes (output->download, 0, target->vectors.size);
      result->confidence =
          ocl_host_block_to_bytes (output->download, target->vectors.size, target->confidence.size);
    }
    if (output->vector_pool != NULL)
      result->device_vectors = ocl_buffer_ref (target->vectors.buffer);
  } else {
    output->rest = (OclCameraRest){ 0 };
  }
  g_clear_pointer (&output->download, ocl_host_block_unref);
  if (output->vector_pool != NULL || output->writes_in_place)
    g_clear_pointer (&target->vectors.buffer, ocl_buffer_unref);
  if (output->writes_in_place)
    g_clear_pointer (&target->confidence.buffer, ocl_buffer_unref);
}
