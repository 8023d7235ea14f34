/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Known-answer checks: small jobs, done through the engine's ordinary calls, whose right results
 * are known without the device. The checker (main.c) runs them before a program is first used on a
 * driver, as ocl/runtime/trust.h describes.
 *
 * Every kernel needs one that notices when its output is wrong: tests/ocl/check/corruption.c spoils
 * each in turn. Leave room for every sound driver, and keep to a few milliseconds of work. */
#pragma once

#include "ocl/runtime/runtime.h"

typedef struct _OclCheckNet OclCheckNet;

/* One row of a table. A program is checked by all rows that name it. */
typedef struct
{
  const gchar *program; /* without `.cpu` or `.gpu`: the row serves each family */

  /* One of these. A GPU program's check must use the variant that @defines describe. */
  gboolean (*run) (OclStream *stream, const gchar *defines, GError **error);
  void (*build) (OclCheckNet *net); /* see net.h */

  /* For gst-oclvision-info and the tests, adds the defines of some variants that @device can get.
   * They need only hold what the check reads. NULL gives one variant, without defines. */
  void (*list_variants) (const OclDevice *device, GStrvBuilder *variants);
} OclCheck;

/* Each ends with a row that has no program. */
extern const OclCheck ocl_runtime_checks[];
extern const OclCheck ocl_image_checks[];
extern const OclCheck ocl_flow_checks[];
extern const OclCheck ocl_net_checks[];
extern const OclCheck ocl_gpu_net_checks[];
extern const OclCheck ocl_detect_checks[];
extern const OclCheck ocl_warp_checks[];

/* The value of `-DNAME=VALUE` in @defines, or @fallback. */
gint ocl_check_get_define (const gchar *defines, const gchar *name, gint fallback);

/* Fails unless @value is within @tolerance of @expected, which NaN never is. @format names it. */
gboolean ocl_check_value (gdouble value, gdouble expected, gdouble tolerance, GError **error,
    const gchar *format, ...) G_GNUC_PRINTF (5, 6);
