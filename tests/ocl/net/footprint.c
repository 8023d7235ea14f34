/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The memory that a net of ResNet-50's shape takes on the device and on the host. */
#include <sys/resource.h>
#include <unistd.h>

#include "ocl/model/file.h"
#include "tests/ocl/net/builder.h"
#include "tests/support/suite.h"

#define ALLOWANCE 25000000

static OclTensor *
build_bottleneck (OclGraph *graph, OclTensor *x, gint width, gint stride)
{
  OclTensor *shortcut = x;

  if (x->shape.dims[1] != 4 * width)
    shortcut = build_conv (graph, x, (TestConv){ 4 * width, .stride = stride });
  x = build_relu (graph, build_conv (graph, x, (TestConv){ width, .stride = stride }));
  x = build_relu (graph, build_conv (graph, x, (TestConv){ width, 3, .pad = 1 }));
  x = build_conv (graph, x, (TestConv){ 4 * width });
  return build_relu (graph, build_binary (graph, OCL_BINARY_ADD, shortcut, x));
}

static OclGraph *
build_resnet50 (void)
{
  static const gint blocks[] = { 3, 4, 6, 3 };
  OclGraph *graph = build_graph (SHAPE (1, 3, 224, 224));
  OclTensor *x = build_conv (
      graph, ocl_graph_get_input (graph, 0), (TestConv){ 64, 7, .stride = 2, .pad = 3 });

  x = NODE (graph, INPUTS (build_relu (graph, x)), OCL_OP_POOL,
      .pool = { build_window ((TestConv){ 0, 3, .stride = 2 }), OCL_POOL_MAX, TRUE });
  for (gint stage = 0; stage < 4; stage++) {
    for (gint block = 0; block < blocks[stage]; block++)
      x = build_bottleneck (graph, x, 64 << stage, stage > 0 && block == 0 ? 2 : 1);
  }
  x = NODE (graph, INPUTS (x), OCL_OP_REDUCE, .reduce = { OCL_REDUCE_MEAN, 0xc });
  build_conv (graph, x, (TestConv){ 1000 });
  return graph;
}

START_TEST (resnet50_fits_in_its_weights_and_an_allowance)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (OclContext) context = test_context_new (NULL);
  OclGraph *graph = build_resnet50 ();
  guint64 weights = graph->constant_bytes;

  ck_assert_uint_gt (weights, 100000000);
  ocl_context_request_limit (context, context, weights + ALLOWANCE);
  g_autoptr (OclNet) net = ocl_net_new (context, graph, &(OclNetParams){ "resnet" }, &error);
  ck_assert_no_error (error);
  g_autoptr (OclStream) stream = ocl_stream_new (context, "test", OCL_STREAM_DEFAULT, &error);
  ck_assert_no_error (error);
  g_autoptr (OclNetRunner) runner =
      ocl_net_runner_new (net, stream, &(OclNetRunnerParams){ .max_batch = 8 }, &error);
  ck_assert_no_error (error);

  ck_assert_ptr_nonnull (runner);
  OclUsage usage = ocl_context_get_usage (context);
  ck_assert_uint_eq (usage.bytes_spilled, 0);
  ck_assert_uint_gt (usage.bytes_in_use, weights);
  ck_assert_uint_le (usage.bytes_in_use, weights + ALLOWANCE);
}
END_TEST

#define MIB ((guint64) 1 << 20)

/* Leaves the process about @room bytes. FALSE under an emulator, which ignores the limit. */
static gboolean
limit_host (guint64 room)
{
  g_autofree gchar *pages = NULL;
  struct rlimit wanted, got;

  ck_assert (g_file_get_contents ("/proc/self/statm", &pages, NULL, NULL));
  ck_assert_int_eq (getrlimit (RLIMIT_AS, &wanted), 0);
  wanted.rlim_cur = g_ascii_strtoull (pages, NULL, 10) * sysconf (_SC_PAGESIZE) + room;
  return setrlimit (RLIMIT_AS, &wanted) == 0 && getrlimit (RLIMIT_AS, &got) == 0 &&
      got.rlim_cur == wanted.rlim_cur;
}

static void
lift_limit (void)
{
  struct rlimit limit;

  ck_assert_int_eq (getrlimit (RLIMIT_AS, &limit), 0);
  limit.rlim_cur = limit.rlim_max;
  ck_assert_int_eq (setrlimit (RLIMIT_AS, &limit), 0);
}

/* The allocation itself would be granted, as it is in a cgroup that has no room. */
START_TEST (a_file_is_not_read_into_the_hosts_last_memory)
{
  g_autoptr (GError) error = NULL;
  g_autofree gchar *folder = test_folder_new ();
  g_autofree gchar *path = g_build_filename (folder, "weights", NULL);

  ck_assert (g_file_set_contents (path, "", 0, NULL) && truncate (path, 40 * MIB) == 0);
  g_autoptr (OclFile) file = ocl_file_open (path, "weights file", NULL);
  test_folder_remove (folder);

  if (limit_host (48 * MIB)) {
    ck_assert_ptr_null (ocl_file_read (file, 0, file->size, &error));
    ck_assert_error_says (error, "does not fit in memory: 41943040 more bytes are needed");
  }
}
END_TEST

START_TEST (the_host_never_holds_the_weights_twice)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (OclContext) context = test_context_new (NULL);

  if (ocl_context_get_device (context)->kind != OCL_DEVICE_NATIVE) {
    test_skip ("a driver's compiler does not survive a limit on address space");
    return;
  }

  OclGraph *graph = build_resnet50 ();
  guint64 weights = graph->constant_bytes;
  gboolean is_short = limit_host (weights * 3 / 4);
  g_autoptr (OclNet) net = ocl_net_new (context, graph, &(OclNetParams){ "resnet" }, &error);

  ck_assert_no_error (error);
  if (is_short)
    ck_assert_uint_lt (ocl_net_get_usage (net).bytes_in_use, weights + 5 * MIB);
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("footprint");

  tcase_add_checked_fixture (cases, NULL, lift_limit);
  tcase_add_test (cases, a_file_is_not_read_into_the_hosts_last_memory);
  tcase_add_test (cases, the_host_never_holds_the_weights_twice);
  tcase_add_test (cases, resnet50_fits_in_its_weights_and_an_allowance);
  return test_run ("net-footprint", cases);
}
