/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes sure that no kernel goes without a directed test.
 *
 * A test's row in meson.build claims kernels, by prefixes of "program:kernel". They reach the test
 * in OCLVISION_TEST_KERNELS, with spaces between them. The test fails unless it launches each. */
#pragma once

#include "ocl/runtime/programs.h"

/* Notes every launch from now on. This takes the engine's log. */
void test_launches_watch (void);

/* The claimed kernels that were not launched, a line each; empty if there is none. */
gchar *test_launches_find_missing (void);

/* The kernels of the embedded table that are not claimed, and the claims that match none. */
gchar *test_launches_find_unclaimed (void);
