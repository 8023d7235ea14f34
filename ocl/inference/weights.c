/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/inference/weights.h"

#include <glib/gstdio.h>

#include "ocl/model/mean.h"
#include "ocl/model/name-list.h"

/* Adds what tells this file, by whichever path, from every other and from its own later states. */
static void
append_stamp (GString *key, const gchar *path)
{
  GStatBuf status;

  if (path == NULL || g_stat (path, &status) != 0) {
    g_string_append_printf (key, "|%s", path != NULL ? path : "");
    return;
  }
  /* The change time, unlike the modification time, is not carried over by `cp -p`. */
  g_string_append_printf (key, "|%llu:%llu:%lld:%lld.%ld", (unsigned long long) status.st_dev,
      (unsigned long long) status.st_ino, (long long) status.st_size,
      (long long) status.st_ctim.tv_sec, (long) status.st_ctim.tv_nsec);
}

static gchar *
stamp_external_files (const OclModel *model)
{
  GString *stamp = g_string_new (NULL);

  for (gchar **path = model->external_files; path != NULL && *path != NULL; path++)
    append_stamp (stamp, *path);
  return g_string_free (stamp, FALSE);
}

static gboolean
describe_input (OclSharedNet *shared, const gchar *path, GError **error)
{
  const OclTensor *input = ocl_graph_get_input (shared->model->graph, 0);
  const OclShape *shape = &input->shape;
  gboolean channels_last = shared->model->channels_last;

  if (shape->rank == 4) {
    shared->channel_axis = channels_last ? 3 : 1;
    shared->row_axis = channels_last ? 1 : 2;
  } else {
    /* [1, H, W] is a grey image whose one channel doubles as the batch, as Keras has MNIST. */
    shared->channel_axis = 0;
    shared->row_axis = 1;
  }
  shared->column_axis = shared->row_axis + 1;
  shared->width = shape->dims[shared->column_axis];
  shared->height = shape->dims[shared->row_axis];
  shared->channels = shape->dims[shared->channel_axis];
  if ((shape->rank == 3 || (shape->rank == 4 && shape->dims[0] == 1)) &&
      (shared->channels == 1 || shared->channels == 3))
    return TRUE;

  g_autofree gchar *text = ocl_shape_to_string (shape);

  g_set_error (error, OCL_ERROR, OCL_ERROR_UNSUPPORTED,
      "The input \"%s\" of %s has the shape %s, which is not one grey or colour image. Use a model "
      "that takes 1 or 3 channels, a height and a width.",
      input->name, path, text);
  return FALSE;
}

static gboolean
is_scalar_constant (const OclTensor *tensor)
{
  return tensor->data != NULL && ocl_shape_get_count (&tensor->shape) == 1;
}

/* The input of @node if it only moves, pools, rescales or quantises scores, else NULL. */
static const OclTensor *
see_through (const OclNode *node)
{
  switch (node->operation.op) {
    case OCL_OP_RESHAPE:
    case OCL_OP_TRANSPOSE:
    case OCL_OP_SLICE:
    case OCL_OP_CONCAT:
    case OCL_OP_GATHER:
    case OCL_OP_POOL:
    case OCL_OP_REDUCE:
      return node->inputs[0];
    case OCL_OP_UNARY:
      return node->operation.unary.kind == OCL_UNARY_CLIP ||
              node->operation.unary.kind == OCL_UNARY_ROUND
          ? node->inputs[0]
          : NULL;
    case OCL_OP_BINARY:
      return is_scalar_constant (node->inputs[1]) ? node->inputs[0]
          : is_scalar_constant (node->inputs[0])  ? node->inputs[1]
                                                  : NULL;
    default:
      return NULL;
  }
}

static OclNetEnding
find_ending (const OclTensor *output)
{
  const OclNode *node = output->producer;

  while (node != NULL && see_through (node) != NULL)
    node = see_through (node)->producer;
  if (node != NULL && node->operation.op == OCL_OP_SOFTMAX)
    return OCL_NET_ENDS_IN_SOFTMAX;
  if (node != NULL && node->operation.op == OCL_OP_UNARY &&
      (node->operation.unary.kind == OCL_UNARY_SIGMOID ||
          node->operation.unary.kind == OCL_UNARY_HARD_SIGMOID))
    return OCL_NET_ENDS_IN_SIGMOID;
  return OCL_NET_ENDS_OTHERWISE;
}

gboolean
ocl_shared_net_gives_features (const OclSharedNet *net)
{
  return ocl_words_find ("last_hidden_state pooler_output image_embeds",
             ocl_net_get_output (net->net, 0).name) >= 0;
}

/* Notes what decoders need to know of the graph, which the net does not keep. */
static void
describe_graph (OclSharedNet *shared, const OclGraph *graph)
{
  shared->endings = g_new (OclNetEnding, graph->outputs->len);
  shared->provenance = g_new (OclOutputProvenance, graph->outputs->len);
  for (guint i = 0; i < graph->outputs->len; i++) {
    shared->endings[i] = find_ending (ocl_graph_get_output (graph, i));
    ocl_output_provenance_init (&shared->provenance[i], ocl_graph_get_output (graph, i));
  }
  for (guint i = 0; i < graph->nodes->len; i++) {
    const OclNode *node = graph->nodes->pdata[i];

    shared->has_depthwise |= node->operation.op == OCL_OP_CONV && node->operation.conv.groups > 1 &&
        node->operation.conv.groups == node->inputs[0]->shape.dims[1];
  }
}

static void
free_net (gpointer data)
{
  OclSharedNet *shared = data;

  g_clear_pointer (&shared->net, ocl_net_free);
  g_clear_pointer (&shared->model, ocl_model_free);
  g_free (shared->endings);
  g_free (shared->provenance);
  g_free (shared->external_stamp);
  g_free (shared);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclSharedNet, free_net)

static gpointer
create_net (OclContext *context, gpointer user_data, GError **error)
{
  const OclSettings *settings = user_data;
  g_autoptr (OclSharedNet) shared = g_new0 (OclSharedNet, 1);
  gboolean detects = settings->task == OCL_INFERENCE_DETECT;
  g_auto (GStrv) output_names = g_strsplit (
      settings->output_name != NULL ? settings->output_name : "", ",", detects ? -1 : 1);
  OclModelSource source = {
    .model_file = settings->model_file,
    .weights_file = settings->weights_file,
    .mean_file = settings->mean_file,
    .output_names = (const gchar *const *) output_names,
    .all_outputs = detects,
    .several_inputs = detects,
    .input_width = settings->input_size.width,
    .input_height = settings->input_size.height,
    .size_is_fallback = !ocl_settings_is_from_user (settings, &settings->input_size),
  };

  shared->model = ocl_model_load (&source, error);
  if (shared->model == NULL || !describe_input (shared, settings->model_file, error))
    return NULL;
  describe_graph (shared, shared->model->graph);
  shared->external_stamp = stamp_external_files (shared->model);
  shared->net = ocl_net_new (context, g_steal_pointer (&shared->model->graph),
      &(OclNetParams){ .name = settings->model_file, .precision = settings->precision }, error);
  return shared->net != NULL ? g_steal_pointer (&shared) : NULL;
}

OclShared *
ocl_shared_net_acquire (OclContext *context, const OclSettings *settings, GError **error)
{
  g_autoptr (GString) key = g_string_new (NULL);

  g_string_printf (key, "net|%u|%u|%u|%u|%dx%d|%d|%s", settings->task,
      ocl_context_get_family (context), ocl_context_count_refusals (context), settings->precision,
      settings->input_size.width, settings->input_size.height,
      ocl_settings_is_from_user (settings, &settings->input_size),
      settings->output_name != NULL ? settings->output_name : "");
  append_stamp (key, settings->model_file);
  append_stamp (key, settings->weights_file);
  append_stamp (key, settings->mean_file); /* which can give the input its size */

  g_autoptr (OclShared) shared =
      ocl_shared_acquire (context, key->str, create_net, free_net, (gpointer) settings, error);

  if (shared == NULL)
    return NULL;

  /* Which other files hold weights is known only once the model has been read. */
  const OclSharedNet *net = ocl_shared_get (shared);
  g_autofree gchar *stamp = stamp_external_files (net->model);

  if (g_str_equal (stamp, net->external_stamp))
    return g_steal_pointer (&shared);
  g_string_append (key, stamp);
  return ocl_shared_acquire (context, key->str, create_net, free_net, (gpointer) settings, error);
}

typedef struct
{
  const gchar *path;
  const OclSharedNet *net;
} MeanRequest;

static void
free_mean (gpointer data)
{
  OclSharedMean *shared = data;

  g_clear_pointer (&shared->image, ocl_buffer_unref);
  g_free (shared);
}

static gpointer
create_mean (OclContext *context, gpointer user_data, GError **error)
{
  const MeanRequest *request = user_data;
  const OclSharedNet *net = request->net;
  g_autoptr (OclMean) mean =
      ocl_mean_load (request->path, net->channels, net->height, net->width, error);
  OclSharedMean shared = { NULL };

  if (mean == NULL)
    return NULL;
  if (mean->per_pixel) {
    g_autoptr (OclAccount) account = ocl_account_new (context, request->path);

    shared.image = ocl_buffer_new (account, "mean image",
        sizeof (gfloat) * net->channels * net->height * net->width, mean->values, error);
    if (shared.image == NULL)
      return NULL;
  } else {
    memcpy (shared.values, mean->values, sizeof (gfloat) * net->channels);
  }
  return g_memdup2 (&shared, sizeof (shared));
}

OclShared *
ocl_shared_mean_acquire (
    OclContext *context, const gchar *path, const OclSharedNet *net, GError **error)
{
  g_autoptr (GString) key = g_string_new (NULL);

  g_string_printf (key, "mean|%dx%dx%d", net->channels, net->height, net->width);
  append_stamp (key, path);
  return ocl_shared_acquire (
      context, key->str, create_mean, free_mean, &(MeanRequest){ path, net }, error);
}
