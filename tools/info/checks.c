/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/check/run.h"
#include "tools/info/info.h"

typedef struct
{
  guint passed, unchecked;
  guint failed[2]; /* portable and tuned */
} Tally;

static void
print_verdict (const OclProgramSource *source, const OclVerdict *verdict)
{
  g_print ("    %-26s %s: %s\n", source->name,
      verdict->kind == OCL_VERDICT_FAILED ? "FAILED" : "NOT CHECKED", verdict->reason);
  if (verdict->defines != NULL && *verdict->defines != '\0')
    g_print ("    %-26s built with %s\n", "", verdict->defines);
}

/* Stops at the first variant that does not pass, as a plan then leaves the whole program. */
static void
check_program (OclContext *context, const OclProgramSource *source, Tally *tally)
{
  g_auto (GStrv) variants = ocl_check_list_variants (source, ocl_context_get_device (context));
  guint count = g_strv_length (variants);
  gint64 start = g_get_monotonic_time ();

  for (guint i = 0; i < count; i++) {
    g_auto (OclVerdict) verdict = ocl_context_check_program (context, source->name, variants[i]);

    if (verdict.kind == OCL_VERDICT_PASSED)
      continue;
    print_verdict (source, &verdict);
    if (verdict.kind == OCL_VERDICT_UNKNOWN) {
      tally->unchecked++;
    } else {
      tally->failed[source->family != OCL_FAMILY_PORTABLE]++;
      if (source->family != OCL_FAMILY_PORTABLE)
        ocl_context_refuse (context, source->name);
    }
    return;
  }
  if (count == 0)
    return;

  tally->passed++;
  g_print ("    %-26s right, in %.1f s", source->name,
      (gdouble) (g_get_monotonic_time () - start) / G_TIME_SPAN_SECOND);
  if (count > 1)
    g_print (" for %u variants", count);
  g_print ("\n");
}

InfoHealth
info_print_checks (OclContext *context)
{
  OclFamily family = ocl_context_get_family (context);
  Tally tally = { 0 };

  g_print ("  known answers\n");
  for (const OclProgramSource *source = ocl_program_sources; source->name != NULL; source++) {
    if (source->family == family || source->family == OCL_FAMILY_PORTABLE)
      check_program (context, source, &tally);
  }

  g_print ("  %-20s ", "self-test");
  if (tally.failed[FALSE] > 0) {
    g_print ("FAILED in %u portable programs. Pipelines that need one cannot run here, and with "
             "device=auto they take the next device.\n",
        tally.failed[FALSE]);
    return INFO_HEALTH_UNFIT;
  }
  if (tally.unchecked > 0) {
    g_print ("INCOMPLETE: %u programs could not be checked.\n", tally.unchecked);
  } else if (tally.failed[TRUE] > 0) {
    g_print ("FAILED in %u tuned programs. Pipelines run, with slower portable kernels in their "
             "place.\n",
        tally.failed[TRUE]);
  } else {
    g_print ("passed\n");
    return INFO_HEALTH_SOUND;
  }
  return INFO_HEALTH_USABLE;
}
