/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/inference/decoders/table.h"

extern const OclDecoder ocl_top_k_decoder;

/* Of two that recognise the same net, the more particular one stands first. */
static const OclDecoder *const decoders[] = {
  &ocl_top_k_decoder,
};

static gchar *
describe_outputs (const OclNet *net)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < ocl_net_get_n_outputs (net); i++) {
    OclNetPort output = ocl_net_get_output (net, i);
    g_autofree gchar *shape = ocl_shape_to_string (&output.shape);

    g_string_append_printf (text, "%s\"%s\" (%s)", i > 0 ? ", " : "", output.name, shape);
  }
  return g_string_free (text, FALSE);
}

const OclDecoder *
ocl_decoder_find (const OclSharedNet *net, const OclSettings *settings, GError **error)
{
  g_autoptr (GString) tried = g_string_new (NULL);

  for (guint i = 0; i < G_N_ELEMENTS (decoders); i++) {
    if (decoders[i]->task != settings->task)
      continue;
    if (decoders[i]->recognise (net))
      return decoders[i];
    g_string_append_printf (tried, "%s%s", tried->len > 0 ? ", " : "", decoders[i]->name);
  }

  g_autofree gchar *outputs = describe_outputs (net->net);

  g_set_error (error, OCL_ERROR, OCL_ERROR_UNSUPPORTED,
      "No decoder knows the outputs of %s, which are %s. Use a model that one of these reads: %s.",
      settings->model_file, outputs, tried->str);
  return NULL;
}
