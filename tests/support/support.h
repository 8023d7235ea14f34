/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What every test program needs: a context, the optional data folder, and comparisons. */
#pragma once

#include "ocl/runtime/runtime.h"

/* The exit status that meson reports as a skip. */
#define TEST_SKIP 77

/* Reports that a case, or the whole program, is left out. CI fails on a @reason that is not in
 * .ci/expected-skips. Returns TEST_SKIP, for main(). */
int test_skip (const gchar *reason);

/* A private context on the device under test (GST_OCLVISION_DEVICE, else `auto`). @limits is as
 * for ocl_context_new() and may be NULL. Ends the program if there is no such device. */
OclContext *test_context_new (const gchar *limits);

/* Whether the device under test runs kernels of @family. PoCL runs all three; `native` has no GPU
 * kernels, an embedded device is too small for them, and llvmpipe does not get the CPU's. FALSE is
 * reported as a skip. */
gboolean test_device_runs_family (OclFamily family);

/* Whether it runs the GPU kernels with lower limits than its own. FALSE is reported as a skip. */
gboolean test_device_imitates_gpus (void);

/* A private context whose kernel family is forced to @family. */
OclContext *test_context_new_for_family (OclFamily family);

/* A path under OCLVISION_TEST_DATA. Without that folder the program ends as skipped, so tests that
 * need it live in programs of their own. */
gchar *test_data_path (const gchar *relative);

/* TRUE under Oclgrind or qemu (OCLVISION_TEST_SMALL is set): keep to small sizes. TRUE is reported
 * as a skip. */
gboolean test_wants_small_sizes (void);

/* |ours - reference| / |reference| in the Euclidean norm; infinite if anything is NaN. */
gdouble test_relative_error (const gfloat *ours, const gfloat *reference, gsize count);

/* Seeded uniform values in [low, high). Free with g_free(). */
gfloat *test_random_floats (guint32 seed, gsize count, gfloat low, gfloat high);

/* A new, empty folder, and its removal with all that it holds. */
gchar *test_folder_new (void);
void test_folder_remove (const gchar *path);
