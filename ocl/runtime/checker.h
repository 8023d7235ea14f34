/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Has the checker, a helper program (ocl/check), try a program on a device and compare the results
 * with known answers. An OclChecker is used by one thread at a time.
 *
 * The checker's arguments are the device's platform, name and driver, and its limits. It is sent
 *
 *   PROGRAM DEFINES [AVOIDED_PROGRAM...]   where "*" avoids every other tuned program
 *
 * and answers with any number of `step PROGRAM DEFINES WHAT`, and then one of `passed`, `failed`,
 * `broke` (a failure that may not recur) or `unknown`, each with PROGRAM DEFINES REASON. */
#pragma once

#include "ocl/runtime/device.h"

typedef struct _OclChecker OclChecker;

typedef enum
{
  OCL_VERDICT_PASSED,
  OCL_VERDICT_FAILED,
  OCL_VERDICT_UNKNOWN, /* the check could not be made */
} OclVerdictKind;

typedef struct
{
  OclVerdictKind kind;
  gboolean is_lasting; /* another try would likely give the same */
  /* What it is about: the variant that ran, or the program in which the driver failed, which may be
   * another that the check uses. NULL if several tuned programs could be at fault. */
  gchar *program;
  gchar *defines;
  gchar *reason; /* a clause, such as "the driver crashed while running kernel 'pool'" */
} OclVerdict;

void ocl_verdict_clear (OclVerdict *verdict);

/* The seconds that one build or launch may take: GST_OCLVISION_CHECK_TIME, or the default. */
guint ocl_checker_get_time_limit (void);

/* Starts nothing yet. @device and @limits, which may be NULL, must outlive the result. */
OclChecker *ocl_checker_new (const OclDevice *device, const gchar *limits);
void ocl_checker_free (OclChecker *checker);

/* Checks one variant of @program, with portable programs in place of those in @avoided. */
OclVerdict ocl_checker_run (
    OclChecker *checker, const gchar *program, const gchar *defines, const gchar *const *avoided);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (OclVerdict, ocl_verdict_clear)
