/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Linked into a copy of the checker, beside the test driver. OCLVISION_TEST_FAULT holds a program,
 * a kernel and a TestSpoil; a line is added to the file OCLVISION_TEST_STARTS at each start. */
#include <stdio.h>

#include "tests/support/driver.h"

__attribute__ ((constructor)) static void
read_script (void)
{
  const gchar *fault = g_getenv ("OCLVISION_TEST_FAULT");
  const gchar *starts = g_getenv ("OCLVISION_TEST_STARTS");
  g_auto (GStrv) words = g_strsplit (fault != NULL ? fault : "", " ", -1);
  FILE *file = starts != NULL ? fopen (starts, "ae") : NULL;

  if (file != NULL) {
    fputc ('\n', file);
    fclose (file);
  }
  if (g_getenv ("OCLVISION_TEST_GPU") != NULL)
    test_driver_pose_as_gpu ("1");
  if (g_strv_length (words) == 3)
    test_driver_spoil_kernel (words[0], words[1], (TestSpoil) g_ascii_strtoll (words[2], NULL, 10));
}
