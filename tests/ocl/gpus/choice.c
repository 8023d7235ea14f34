/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which programs the engine chooses for GPUs that CI does not have. */
#include "ocl/flow/flow.h"
#include "tests/ocl/gpus/pose.h"
#include "tests/support/frames.h"
#include "tests/support/suite.h"

#define TENSOR_PROGRAM "net/gpu/mma.gpu"
#define TENSOR_ATTENTION_PROGRAM "net/gpu/attention-mma.gpu"

static OclDevice
make_nvidia (const gchar *name, guint capability)
{
  return (OclDevice){ OCL_DEVICE_GPU, .name = (gchar *) name, .vendor = (gchar *) "NVIDIA",
    .has_half = TRUE, .many_registers = TRUE, .nvidia_capability = capability, .compute_units = 40,
    .max_group_size = 1024, .local_memory = 48 << 10 };
}

static gboolean
has_program (const GPtrArray *variants, const gchar *name)
{
  for (guint i = 0; i < variants->len; i++) {
    if (g_str_equal (((TestVariant *) variants->pdata[i])->source->name, name))
      return TRUE;
  }
  return FALSE;
}

START_TEST (tensor_cores_go_by_the_card)
{
  static const struct
  {
    const gchar *name;
    guint capability;
    gboolean has_them;
  } cards[] = {
    { "NVIDIA GeForce GTX 1080 Ti", 61 },
    { "NVIDIA GeForce GTX 1650", 75 },
    { "GeForce GTX 1660 Ti with Max-Q Design", 75 },
    { "NVIDIA GeForce MX450", 75 },
    { "NVIDIA T400 4GB", 75 },
    { "NVIDIA T1000 8GB", 75 },
    { "Quadro T2000", 75 },
    { "NVIDIA CMP 30HX", 75 },
    { "NVIDIA GeForce RTX 2060", 75, TRUE },
    { "Quadro RTX 4000", 75, TRUE },
    { "Tesla T4", 75, TRUE },
    { "NVIDIA T4G", 75, TRUE },
    { "GRID T4-8Q", 75, TRUE },
    { "NVIDIA A10", 86, TRUE },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cards); i++) {
    OclDevice card = make_nvidia (cards[i].name, cards[i].capability);

    ck_assert_msg (ocl_device_has_tensor_cores (&card) == cards[i].has_them, "%s", card.name);
  }
}
END_TEST

START_TEST (only_tensor_cores_get_their_program)
{
  OclDevice with = make_nvidia ("NVIDIA GeForce RTX 2060", 75);
  OclDevice without = make_nvidia ("NVIDIA GeForce GTX 1660", 75);
  g_autoptr (GPtrArray) fast = test_gpu_list_variants (&with);
  g_autoptr (GPtrArray) plain = test_gpu_list_variants (&without);

  ck_assert (has_program (fast, TENSOR_PROGRAM));
  ck_assert (!has_program (plain, TENSOR_PROGRAM));
  ck_assert (has_program (plain, "net/gpu/tiled.gpu"));
}
END_TEST

/* A program that no workload reaches would also escape the check for spills. */
START_TEST (groups_of_64_get_every_gpu_program)
{
  OclDevice mali = { OCL_DEVICE_GPU, .name = (gchar *) "Mali-G52", .vendor = (gchar *) "ARM",
    .unified_memory = TRUE, .has_half = TRUE, .compute_units = 2, .max_group_size = 384,
    .platform = (gchar *) "ARM Platform", .local_memory = 32 << 10 };

  ocl_device_correct_group_size (&mali);
  ck_assert_uint_eq (mali.max_group_size, 64);

  g_autoptr (GPtrArray) variants = test_gpu_list_variants (&mali);

  for (const OclProgramSource *source = ocl_program_sources; source->name != NULL; source++) {
    if (source->family == OCL_FAMILY_GPU && !g_str_equal (source->name, TENSOR_PROGRAM) &&
        !g_str_equal (source->name, TENSOR_ATTENTION_PROGRAM))
      ck_assert_msg (has_program (variants, source->name),
          "nothing in workloads.c asks a Mali for %s", source->name);
  }
  ck_assert (!has_program (variants, "flow/motion"));
}
END_TEST

START_TEST (the_default_flow_of_1080p_takes_30_launches_at_most)
{
  const OclDevice gpu = make_nvidia ("NVIDIA A10", 86);
  const OclFlowParams params = { 1920, 1080, .quality = OCL_FLOW_QUALITY_BALANCED, .grid_size = 4 };
  g_autoptr (GError) error = NULL;
  g_autoptr (OclContext) context = test_gpu_pose (&gpu);
  g_autoptr (OclStream) stream = ocl_stream_new (context, "flow", OCL_STREAM_DEFAULT, NULL);
  g_autoptr (OclFlow) flow = ocl_flow_new (stream, &params, &error);
  g_autoptr (TestFrame) pixels = test_frame_new_random (
      &(TestFrameParams){ TEST_FORMAT_NV12, params.width, params.height }, 1);
  const OclFrame frame = test_frame_upload (pixels, stream);

  ck_assert_no_error (error);
  for (guint i = 0; i < 3; i++) {
    g_auto (OclFlowResult) result = { 0 };

    ocl_account_take_launches (ocl_stream_get_account (stream));
    ck_assert (ocl_flow_process (flow, &frame, &result, NULL));
    ck_assert (i == 0 || result.status == OCL_FLOW_STATUS_OK);

    guint launches = ocl_account_take_launches (ocl_stream_get_account (stream));

    ck_assert_uint_gt (launches, 0);
    ck_assert_uint_le (launches, 30);
  }
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("choice");

  tcase_add_test (cases, tensor_cores_go_by_the_card);
  tcase_add_test (cases, only_tensor_cores_get_their_program);
  tcase_add_test (cases, groups_of_64_get_every_gpu_program);
  tcase_add_test (cases, the_default_flow_of_1080p_takes_30_launches_at_most);
  return test_run ("gpu-choice", cases);
}
