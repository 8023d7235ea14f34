/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Selectors, the registry and limits. */
#include "ocl/runtime/device-list.h"
#include "tests/support/suite.h"

static OclDeviceList *list;

static void
add_device (const gchar *name, OclDeviceKind kind, gboolean unified_memory)
{
  OclDevice device = { .name = (gchar *) name, .kind = kind, .unified_memory = unified_memory };

  g_ptr_array_add (list->devices, ocl_device_copy (&device));
}

/* A list of a made-up machine. */
static void
set_up (void)
{
  list = ocl_device_list_new ();
  g_ptr_array_set_size (list->devices, 0);
  g_ptr_array_set_size (list->empty_platforms, 0);
  g_clear_pointer (&list->forbidden_gpu, g_free);
  g_ptr_array_set_size (list->faults, 0);
  list->n_drivers = list->n_platforms = 1;
  add_device ("pthread", OCL_DEVICE_OPENCL_CPU, TRUE);
  add_device ("Simulator", OCL_DEVICE_OTHER, FALSE);
  add_device ("Iris", OCL_DEVICE_GPU, TRUE);
  add_device ("RTX 4090", OCL_DEVICE_GPU, FALSE);
  add_device ("built in", OCL_DEVICE_NATIVE, TRUE);
}

static void
tear_down (void)
{
  g_clear_pointer (&list, ocl_device_list_free);
}

static const struct
{
  const gchar *selector, *devices;
} selections[] = {
  { "auto", "RTX 4090;Iris;built in;pthread;Simulator;" },
  { "gpu", "RTX 4090;Iris;" },
  { "CPU", "built in;pthread;" },
  { "opencl-cpu", "pthread;" },
  { "native", "built in;" },
  { "2", "Iris;" },
  { "5", "" },
  { "4090", "RTX 4090;" },
  { "simul", "Simulator;" },
  { "radeon", "" },
};

START_TEST (a_selector_means_devices_in_a_fixed_order)
{
  g_autoptr (GPtrArray) devices = ocl_device_list_select (list, selections[_i].selector);
  g_autoptr (GString) names = g_string_new (NULL);

  for (guint i = 0; i < devices->len; i++)
    g_string_append_printf (names, "%s;", ((OclDevice *) devices->pdata[i])->name);
  ck_assert_str_eq (names->str, selections[_i].devices);
}
END_TEST

START_TEST (cuda_comes_after_the_gpus_of_opencl)
{
  static const gchar *const orders[][2] = { { "auto", "325401" }, { "gpu", "325" }, { "cuda", "5" },
    { "4090", "35" }, { "cpu", "40" } };

  add_device ("RTX 4090", OCL_DEVICE_GPU, FALSE);
  ((OclDevice *) list->devices->pdata[5])->api = OCL_API_CUDA;
  for (guint i = 0; i < G_N_ELEMENTS (orders); i++) {
    g_autoptr (GPtrArray) devices = ocl_device_list_select (list, orders[i][0]);

    ck_assert_uint_eq (devices->len, strlen (orders[i][1]));
    for (guint n = 0; n < devices->len; n++)
      ck_assert_ptr_eq (devices->pdata[n], list->devices->pdata[orders[i][1][n] - '0']);
  }
}
END_TEST

/* Where the machine has no such driver, or the build no such backend, the reason is the real one.
 */
START_TEST (a_missing_cuda_is_explained)
{
  g_autoptr (GError) error = NULL;

  if (list->cuda_absence == NULL)
    list->cuda_absence = g_strdup ("it is not here");
  ocl_device_list_explain_absence (list, "cuda", &error);
  ck_assert_int_eq (error->code, OCL_ERROR_NO_DEVICE);
  ck_assert_error_says (error, list->cuda_absence);
  ck_assert_error_says (error, "or set device=auto");
}
END_TEST

START_TEST (an_unknown_name_lists_the_devices)
{
  g_autoptr (GError) error = NULL;

  ocl_device_list_explain_absence (list, "radeon", &error);
  ck_assert_int_eq (error->code, OCL_ERROR_NO_DEVICE);
  ck_assert_error_says (error, "device=radeon: no device matches");
  ck_assert_error_says (error, "2 'Iris' (gpu), 3 'RTX 4090' (gpu)");
  ck_assert_error_says (error, "Give the number or part of the name of one of these");
}
END_TEST

START_TEST (a_forbidden_gpu_is_told_apart)
{
  g_autoptr (GError) error = NULL;

  g_ptr_array_remove_range (list->devices, 2, 2);
  list->n_platforms = _i; /* some drivers then offer none */
  list->forbidden_gpu = g_strdup ("/dev/mali0");
  ocl_device_list_explain_absence (list, "gpu", &error);
  ck_assert_int_eq (error->code, OCL_ERROR_NO_PERMISSION);
  ck_assert_error_says (error, "no permission to open /dev/mali0: add the user to the group");
}
END_TEST

START_TEST (the_environment_decides_only_for_auto)
{
  g_autofree gchar *original = g_strdup (ocl_selector_resolve (NULL));

  g_setenv ("GST_OCLVISION_DEVICE", "Iris", TRUE);
  ck_assert_str_eq (ocl_selector_resolve ("auto"), "Iris");
  ck_assert_str_eq (ocl_selector_resolve ("gpu"), "gpu");
  g_setenv ("GST_OCLVISION_DEVICE", "", TRUE);
  ck_assert_str_eq (ocl_selector_resolve (NULL), "auto");
  g_setenv ("GST_OCLVISION_DEVICE", original, TRUE);
}
END_TEST

START_TEST (a_device_has_one_shared_context)
{
  g_autoptr (OclContext) first = ocl_context_acquire (NULL, NULL);
  const OclDevice *device = ocl_context_get_device (first);
  /* A GPU's name means its OpenCL device first. */
  const gchar *name = device->api == OCL_API_CUDA ? "cuda" : device->name;
  g_autoptr (OclContext) by_name = ocl_context_acquire (name, NULL);
  g_autoptr (OclContext) unshared = test_context_new (NULL);

  ck_assert_ptr_eq (by_name, first);
  ck_assert_ptr_ne (unshared, first);
  ck_assert (ocl_context_matches (first, name));
  ck_assert (ocl_context_matches (first, "auto"));
  ck_assert (!ocl_context_matches (first, "no such device"));
}
END_TEST

START_TEST (an_applications_context_is_used_as_it_is)
{
  g_autoptr (OclContext) own = test_context_new (NULL);
  gpointer handle = ocl_context_get_cl_context (own);

  if (ocl_context_get_device (own)->api != OCL_API_OPENCL) {
    ck_assert_ptr_null (handle);
    return;
  }

  g_autoptr (GError) error = NULL;
  g_autoptr (OclContext) wrapped = ocl_context_new_wrapped (handle, NULL, &error);
  ck_assert_no_error (error);
  ck_assert_ptr_eq (ocl_context_get_cl_context (wrapped), handle);
  ck_assert_ptr_null (ocl_context_new_wrapped (handle, &handle, &error));
  ck_assert_error_says (error, "not one of its devices");
}
END_TEST

START_TEST (the_embedded_profile_shrinks_a_device)
{
  g_autoptr (OclContext) context = test_context_new ("profile=embedded, max-group-size=1");
  const OclDevice *device = ocl_context_get_device (context);

  ck_assert_int_eq (ocl_context_get_family (context), OCL_FAMILY_PORTABLE);
  ck_assert_uint_eq (device->version, 110);
  ck_assert_uint_le (device->local_memory, 1024);
  ck_assert_uint_eq (device->max_argument_bytes, 256);
  ck_assert_uint_eq (device->max_group_size, 1);
}
END_TEST

START_TEST (a_fixed_group_past_the_limit_is_refused)
{
  const OclKernelDesc desc = {
    .program = "runtime/service", .name = "scale_reversed", .group = { 8, 4 }, .fixed_group = TRUE
  };
  g_autoptr (OclContext) context = test_context_new ("max-group-size=1");
  g_autoptr (GError) error = NULL;

  ck_assert_ptr_null (ocl_kernel_new (context, &desc, &error));
  ck_assert_error_says (error, "it needs groups of 32 work-items, and the limit is 1");
}
END_TEST

START_TEST (wrong_limits_are_refused)
{
  static const gchar *const wrong[] = { "family=fast", "max-allocation=0", "vector-width=5", "x" };
  g_autoptr (GError) error = NULL;

  ck_assert_ptr_null (ocl_context_new (NULL, wrong[_i], &error));
  ck_assert_int_eq (error->code, OCL_ERROR_SETTINGS);
  ck_assert_error_says (error, wrong[_i]);
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("choice");

  tcase_add_checked_fixture (cases, set_up, tear_down);
  tcase_add_loop_test (
      cases, a_selector_means_devices_in_a_fixed_order, 0, G_N_ELEMENTS (selections));
  tcase_add_test (cases, cuda_comes_after_the_gpus_of_opencl);
  tcase_add_test (cases, a_missing_cuda_is_explained);
  tcase_add_test (cases, an_unknown_name_lists_the_devices);
  tcase_add_loop_test (cases, a_forbidden_gpu_is_told_apart, 0, 2);
  tcase_add_test (cases, the_environment_decides_only_for_auto);
  tcase_add_test (cases, a_device_has_one_shared_context);
  tcase_add_test (cases, an_applications_context_is_used_as_it_is);
  tcase_add_test (cases, the_embedded_profile_shrinks_a_device);
  tcase_add_test (cases, a_fixed_group_past_the_limit_is_refused);
  tcase_add_loop_test (cases, wrong_limits_are_refused, 0, 4);
  return test_run ("choice", cases);
}
