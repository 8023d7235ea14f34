/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The graphs that check a net's GPU programs. Each reads the variant's defines, and takes the
 * shapes that lead a plan to that variant. */
#include "kernels/net/gpu/layout.h"
#include "ocl/check/net.h"
#include "ocl/net/gpu/tile.h"

/* More than the largest tile has, and no multiple of any. */
#define SIDE 9
#define CHANNELS 72

static gint
get (const OclCheckNet *net, const gchar *name, gint fallback)
{
  return ocl_check_get_define (net->defines, name, fallback);
}

static OclTensor *
activate (OclCheckNet *net, OclTensor *x, const gchar *define)
{
  static const struct
  {
    OclUnary kind;
    gfloat alpha, beta;
  } functions[] = {
    [NET_ACTIVATION_CLIP] = { OCL_UNARY_CLIP, -1, 2 },
    [NET_ACTIVATION_LEAKY] = { OCL_UNARY_RELU, 0.1f },
    [NET_ACTIVATION_HARD_SIGMOID] = { OCL_UNARY_HARD_SIGMOID, 0.2f, 0.5f },
    [NET_ACTIVATION_HARD_SWISH] = { OCL_UNARY_HARD_SWISH },
    [NET_ACTIVATION_SIGMOID] = { OCL_UNARY_SIGMOID },
    [NET_ACTIVATION_GELU] = { OCL_UNARY_GELU },
    [NET_ACTIVATION_GELU_SIGMOID] = { OCL_UNARY_GELU_SIGMOID, 1.6f, 0.07f },
    [NET_ACTIVATION_SWISH] = { OCL_UNARY_SWISH },
  };
  guint i = (guint) get (net, define, NET_ACTIVATION_CLIP) % G_N_ELEMENTS (functions);

  return ocl_builder_unary (
      &net->builder, functions[i].kind, x, functions[i].alpha, functions[i].beta);
}

/* Small enough that the layer norm joins the inner product on any device. */
static void
build_normalizing_gemm (OclCheckNet *net)
{
  const gint rows = 67, depth = 392;
  const OclOperation norm = { OCL_OP_LAYER_NORM, .layer_norm = { 1, 1e-5f, TRUE } };
  OclTensor *inputs[3];

  inputs[0] = ocl_check_net_input (net, OCL_SHAPE (rows, depth));
  inputs[1] = ocl_check_net_constant (net, OCL_SHAPE (depth), 1);
  inputs[2] = ocl_check_net_constant (net, OCL_SHAPE (depth), 1);

  OclTensor *x = ocl_builder_add (&net->builder, &norm, inputs, 3);
  x = ocl_builder_dense (
      &net->builder, x, ocl_check_net_constant (net, OCL_SHAPE (CHANNELS, depth), 0.1f), NULL);
  ocl_check_net_output (net, activate (net, x, "ACTIVATION"));
}

/* Deep enough for every tile's main loop to go round more than once. The second convolution takes
 * the general way out of a tile, and the first the quick one. */
static void
build_gemm (OclCheckNet *net)
{
  if (get (net, "NORMALIZES", FALSE)) {
    build_normalizing_gemm (net);
    return;
  }

  gboolean is_pointwise = get (net, "POINTWISE", FALSE);
  gint depth = is_pointwise ? 1544 : get (net, "INPUT_ALIGNED", TRUE) ? 176 : 173;
  OclWindow window = is_pointwise ? ocl_check_window (1, 1, 1) : ocl_check_window (3, 3, 1);
  OclTensor *x = ocl_check_net_input (net, OCL_SHAPE (1, depth, SIDE, SIDE));
  OclTensor *residual = ocl_check_net_input (net, OCL_SHAPE (1, CHANNELS, SIDE, SIDE));
  OclTensor *y = ocl_check_net_conv (net, x, CHANNELS, window, 1);

  y = ocl_builder_binary (&net->builder, OCL_BINARY_ADD, y, residual);
  ocl_check_net_output (net, activate (net, y, "ACTIVATION"));

  window.stride[0] = window.stride[1] = 2;
  y = ocl_check_net_conv (net, x, 7, window, 1);
  ocl_check_net_output (net, activate (net, y, "ACTIVATION"));
}

static void
add_variant (GStrvBuilder *variants, const OclTile *tile, gboolean is_half, const gchar *more)
{
  g_autofree gchar *sizes = ocl_tile_get_defines (tile);
  g_autofree gchar *defines = g_strdup_printf ("-DINPUT_HALF=%d %s%s", is_half, more, sizes);

  g_strv_builder_add (variants, defines);
}

/* Each tile once, and the other ways to read the input on the first of them. */
static void
list_tiles (const OclDevice *device, OclDesign design, gboolean is_half, GStrvBuilder *variants)
{
  gboolean is_first = TRUE;

  for (const OclTile *tile = ocl_tiles; tile < ocl_tiles + ocl_n_tiles; tile++) {
    if (tile->design != design || !ocl_tile_fits (tile, device))
      continue;
    add_variant (variants, tile, is_half, "");
    if (is_first)
      add_variant (variants, tile, is_half, "-DINPUT_ALIGNED=0 ");
    if (is_first && design != OCL_DESIGN_TILED)
      add_variant (variants, tile, is_half, "-DPOINTWISE=1 ");
    if (is_first && is_half)
      add_variant (variants, tile, is_half, "-DNORMALIZES=1 ");
    is_first = FALSE;
  }
}

static void
list_tiled (const OclDevice *device, GStrvBuilder *variants)
{
  list_tiles (device, OCL_DESIGN_TILED, FALSE, variants);
  list_tiles (device, OCL_DESIGN_TILED, TRUE, variants);
}

static void
list_mma (const OclDevice *device, GStrvBuilder *variants)
{
  if (!ocl_device_has_tensor_cores (device))
    return;
  if (device->nvidia_capability >= 80)
    list_tiles (device, OCL_DESIGN_TENSOR_FLOAT, FALSE, variants);
  list_tiles (device, OCL_DESIGN_TENSOR_HALF, TRUE, variants);
}

static OclWindow
get_window (const OclCheckNet *net)
{
  return ocl_check_window (get (net, "WINDOW_HEIGHT", 3), get (net, "WINDOW_WIDTH", 3), 2);
}

/* A few windows' worth, and a single one where that is as large as a whole map. */
static OclTensor *
add_windowed_input (OclCheckNet *net, OclWindow *window)
{
  gboolean is_large = window->kernel[0] * window->kernel[1] > SIDE * SIDE;
  gint extra = is_large ? 0 : SIDE;

  if (is_large)
    *window = (OclWindow){ { window->kernel[0], window->kernel[1] }, { 1, 1 }, { 1, 1 } };
  return ocl_check_net_input (
      net, OCL_SHAPE (1, 20, window->kernel[0] + extra, window->kernel[1] + extra));
}

static void
build_depthwise (OclCheckNet *net)
{
  OclWindow window = get_window (net);
  OclTensor *x = add_windowed_input (net, &window);

  /* Its input is kept as floats, except as a part of a concatenation. */
  if (get (net, "INPUT_HALF", FALSE)) {
    OclTensor *parts[] = { x, add_windowed_input (net, &window) };

    ocl_check_net_output (net, ocl_builder_concat (&net->builder, parts, 2, 1));
  }
  ocl_check_net_output (
      net, activate (net, ocl_check_net_conv (net, x, 20, window, 20), "ACTIVATION"));
}

static void
build_pool (OclCheckNet *net)
{
  OclWindow window = get_window (net);
  OclTensor *x = add_windowed_input (net, &window);

  ocl_check_net_output (net, ocl_check_net_pool (net, x, OCL_POOL_MAX, window));
  ocl_check_net_output (net, ocl_check_net_pool (net, x, OCL_POOL_AVERAGE, window));
}

static void
list_windows (const OclDevice *device, GStrvBuilder *variants)
{
  g_strv_builder_add_many (variants, "-DINPUT_HALF=0 -DWINDOW_HEIGHT=3 -DWINDOW_WIDTH=3",
      "-DINPUT_HALF=1 -DWINDOW_HEIGHT=7 -DWINDOW_WIDTH=7", NULL);
}

static void
build_softmax (OclCheckNet *net)
{
  ocl_check_net_output (
      net, ocl_builder_softmax (&net->builder, ocl_check_net_input (net, OCL_SHAPE (1, 1001)), 1));
}

/* The most input channels that lead to the variant's slices and local memory. */
static gint
get_separable_depth (const OclCheckNet *net, gint quads)
{
  gint slices = get (net, "SLICES", 1), columns = get (net, "GROUP_SIZE", 64) / (quads * slices);
  gint most = 4 * (get (net, "LOCAL_SIZE", G_MAXINT16) / (columns * NET_SEPARABLE_PIXELS) - 1);

  return columns > 1 ? MIN (most, 32 * slices) : most;
}

static void
build_separable (OclCheckNet *net)
{
  gint quads = get (net, "TILE_QUADS", 8), outputs = 4 * (quads - 1);
  gint depth = get_separable_depth (net, quads), side = SIDE;
  OclWindow window = get_window (net);

  /* The method leaves more work than this to two launches. */
  while (
      side > 1 && side * side * depth * outputs > (256 << 10) * (gint64) net->device->compute_units)
    side--;
  window.stride[0] = window.stride[1] = 1;
  for (guint axis = 0; axis < 2; axis++)
    window.pad_after[axis] = window.kernel[axis] / 2;

  OclTensor *x = ocl_check_net_input (net, OCL_SHAPE (1, depth, side, side));
  x = get (net, "POOLS", FALSE)
      ? ocl_check_net_pool (net, x, OCL_POOL_MAX, window)
      : activate (net, ocl_check_net_conv (net, x, depth, window, depth), "INNER_ACTIVATION");
  x = ocl_check_net_conv (net, x, outputs, ocl_check_window (1, 1, 1), 1);
  ocl_check_net_output (net, activate (net, x, "ACTIVATION"));
}

static void
list_separables (const OclDevice *device, GStrvBuilder *variants)
{
  g_strv_builder_add (variants, "-DPOOLS=0 -DINPUT_HALF=0");
  if (device->api != OCL_API_CUDA)
    g_strv_builder_add (variants, "-DPOOLS=1 -DINPUT_HALF=1");
}

static void
build_product (OclCheckNet *net)
{
  OclTensor *inputs[2];

  inputs[0] = ocl_check_net_input_as (net, OCL_SHAPE (2, CHANNELS - 3, 45), "A_HALF");
  inputs[1] = ocl_check_net_input_as (net, OCL_SHAPE (2, 45, CHANNELS - 1), "B_HALF");
  ocl_check_net_output (
      net, ocl_builder_add (&net->builder, &(OclOperation){ OCL_OP_MATMUL }, inputs, 2));
}

static void
list_products (const OclDevice *device, GStrvBuilder *variants)
{
  g_strv_builder_add_many (variants, "-DA_HALF=0 -DB_HALF=0", "-DA_HALF=1 -DB_HALF=1", NULL);
}

static void
build_layer_norm (OclCheckNet *net)
{
  gint length = 4 * (get (net, "GROUP_SIZE", 64) * get (net, "QUADS", 3) - 1);

  ocl_check_net_output (net, ocl_check_net_layer_norm (net, length, TRUE));
}

static void
build_attention (OclCheckNet *net)
{
  ocl_check_net_output (net,
      ocl_check_net_attention (
          net, get (net, "DEPTH", 32), get (net, "WIDTH", 32), get (net, "HAS_BIAS", TRUE)));
}

static void
list_precisions (const OclDevice *device, GStrvBuilder *variants)
{
  g_strv_builder_add_many (variants, "-DINPUT_HALF=0", "-DINPUT_HALF=1", NULL);
}

static void
list_tensor_attention (const OclDevice *device, GStrvBuilder *variants)
{
  if (device->nvidia_capability >= 80) {
    g_strv_builder_add_many (variants, "-DDEPTH=32 -DWIDTH=32 -DQUERIES_HALF=0 -DHAS_BIAS=1",
        "-DDEPTH=64 -DWIDTH=64 -DQUERIES_HALF=1 -DHAS_BIAS=0", NULL);
  }
}

const OclCheck ocl_gpu_net_checks[] = {
  { "net/gpu/attention", .build = build_attention, .list_variants = list_precisions },
  { "net/gpu/attention-mma", .build = build_attention, .list_variants = list_tensor_attention },
  { "net/gpu/depthwise", .build = build_depthwise, .list_variants = list_windows },
  { "net/gpu/layer-norm", .build = build_layer_norm },
  { "net/gpu/mma", .build = build_gemm, .list_variants = list_mma },
  { "net/gpu/pool", .build = build_pool, .list_variants = list_windows },
  { "net/gpu/product", .build = build_product, .list_variants = list_products },
  { "net/gpu/separable", .build = build_separable, .list_variants = list_separables },
  { "net/gpu/softmax", .build = build_softmax },
  { "net/gpu/tiled", .build = build_gemm, .list_variants = list_tiled },
  { NULL },
};
