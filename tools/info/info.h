/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The reports of gst-oclvision-info. Each prints to standard output. */
#pragma once

#include "ocl/runtime/context.h"

typedef enum
{
  INFO_HEALTH_SOUND,
  INFO_HEALTH_USABLE, /* some tuned programs fail, or some checks could not be made */
  INFO_HEALTH_UNFIT, /* some pipelines cannot run */
} InfoHealth;

/* Runs the known-answer checks of all that @context's plans can use, whatever was remembered. */
InfoHealth info_print_checks (OclContext *context);

/* The devices, their limits, the checks of those that @selector allows, and which one it
 * takes. Fails if all of those are unfit. */
gboolean info_print_devices (const gchar *selector, GError **error);

/* The layers of the model that @options name, as caffeclassify's properties do, timed over @runs.
 */
gboolean info_print_model (const gchar *selector, GHashTable *options, guint runs, GError **error);
