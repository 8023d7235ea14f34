/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading the host's limits, from made-up /proc, /sys and /dev folders. */
#include <glib/gstdio.h>
#include <sched.h>
#include <unistd.h>

#include "ocl/base/host.h"
#include "tests/support/suite.h"

static gchar *root;

static void
put (const gchar *relative, const gchar *text)
{
  g_autofree gchar *path = g_build_filename (root, relative, NULL);
  g_autofree gchar *parent = g_path_get_dirname (path);

  ck_assert_int_eq (g_mkdir_with_parents (parent, 0755), 0);
  ck_assert (g_file_set_contents (path, text, -1, NULL));
}

static void
set_up (void)
{
  root = test_folder_new ();
  put ("proc/meminfo", "MemTotal:  9000 kB\nMemAvailable:    4000 kB\n");
}

static void
tear_down (void)
{
  test_folder_remove (root);
  g_free (root);
}

START_TEST (without_a_cgroup_the_kernels_estimate_holds)
{
  ck_assert_uint_eq (ocl_host_get_free_memory (root), 4096000);
}
END_TEST

START_TEST (the_tightest_cgroup_holds_and_its_cache_counts_as_free)
{
  put ("proc/self/cgroup", "0::/pods/camera\n");
  put ("sys/fs/cgroup/pods/camera/memory.max", "max\n");
  put ("sys/fs/cgroup/pods/memory.max", "100000\n");
  put ("sys/fs/cgroup/pods/memory.current", "90000\n");
  put ("sys/fs/cgroup/pods/memory.stat", "anon 5\ninactive_file 3000\nactive_file 200\n");
  ck_assert_uint_eq (ocl_host_get_free_memory (root), 13200);
}
END_TEST

START_TEST (version_1_cgroups_are_read_too)
{
  put ("proc/self/cgroup", "4:memory:/docker/1\n2:cpu,cpuacct:/docker/1\n");
  put ("sys/fs/cgroup/memory/memory.limit_in_bytes", "50000\n");
  put ("sys/fs/cgroup/memory/memory.usage_in_bytes", "20000\n");
  put ("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
  put ("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  ck_assert_uint_eq (ocl_host_get_free_memory (root), 30000);
  ck_assert_uint_eq (ocl_host_get_cpu_count (root), 1);
}
END_TEST

START_TEST (a_limit_on_address_space_holds)
{
  put ("proc/self/status", "VmPeak:\t  900 kB\nVmSize:\t  100 kB\n");
  put ("proc/self/limits", "Max address space         unlimited   unlimited   bytes\n");
  ck_assert_uint_eq (ocl_host_get_free_memory (root), 4096000);
  put ("proc/self/limits", "Max address space         502400      unlimited   bytes\n");
  ck_assert_uint_eq (ocl_host_get_free_memory (root), 400000);
}
END_TEST

START_TEST (the_cpu_count_follows_affinity_and_quota)
{
  cpu_set_t all, one;

  ck_assert_int_eq (sched_getaffinity (0, sizeof (all), &all), 0);
  put ("proc/self/cgroup", "0::/\n");
  put ("sys/fs/cgroup/cpu.max", "max 100000\n");
  ck_assert_uint_eq (ocl_host_get_cpu_count (root), CPU_COUNT (&all));

  CPU_ZERO (&one);
  CPU_SET (sched_getcpu (), &one);
  ck_assert_int_eq (sched_setaffinity (0, sizeof (one), &one), 0);
  ck_assert_uint_eq (ocl_host_get_cpu_count (root), 1);
  ck_assert_int_eq (sched_setaffinity (0, sizeof (all), &all), 0);

  put ("sys/fs/cgroup/cpu.max", "100000 100000\n");
  ck_assert_uint_eq (ocl_host_get_cpu_count (root), 1);
}
END_TEST

START_TEST (a_gpu_that_this_user_may_not_open_is_found)
{
  const uid_t nobody = 65534, user = geteuid ();
  g_autofree gchar *node = g_build_filename (root, "dev/dri/renderD128", NULL);

  put ("dev/dri/renderD128", "");
  ck_assert_ptr_null (ocl_host_find_forbidden_gpu (root));

  /* Root may open anything, so it looks as somebody else. */
  ck_assert (g_chmod (node, 0) == 0 && g_chmod (root, 0755) == 0);
  ck_assert_int_eq (seteuid (user == 0 ? nobody : user), 0);
  g_autofree gchar *found = ocl_host_find_forbidden_gpu (root);
  ck_assert_int_eq (seteuid (user), 0);
  ck_assert_pstr_eq (found, node);
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("host");

  tcase_add_checked_fixture (cases, set_up, tear_down);
  tcase_add_test (cases, without_a_cgroup_the_kernels_estimate_holds);
  tcase_add_test (cases, the_tightest_cgroup_holds_and_its_cache_counts_as_free);
  tcase_add_test (cases, version_1_cgroups_are_read_too);
  tcase_add_test (cases, a_limit_on_address_space_holds);
  tcase_add_test (cases, the_cpu_count_follows_affinity_and_quota);
  tcase_add_test (cases, a_gpu_that_this_user_may_not_open_is_found);
  return test_run ("host", cases);
}
