/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/check/run.h"

#include "ocl/check/net.h"

static const OclCheck *const tables[] = {
  ocl_runtime_checks,
  ocl_image_checks,
  ocl_flow_checks,
  ocl_net_checks,
  ocl_gpu_net_checks,
  ocl_detect_checks,
  ocl_warp_checks,
};

/* Whether @a and @b are one program's names, in whatever families. */
static gboolean
are_kin (const gchar *a, const gchar *b)
{
  gsize length = strcspn (a, ".");

  return strcspn (b, ".") == length && strncmp (a, b, length) == 0;
}

static GPtrArray *
find_checks (const OclProgramSource *source)
{
  GPtrArray *checks = g_ptr_array_new ();

  for (guint i = 0; i < G_N_ELEMENTS (tables); i++) {
    for (const OclCheck *check = tables[i]; check->program != NULL; check++) {
      if (are_kin (check->program, source->name))
        g_ptr_array_add (checks, (gpointer) check);
    }
  }
  return checks;
}

static GStrv
list_avoided (const OclProgramSource *subject, const gchar *const *wanted)
{
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();

  for (const OclProgramSource *source = ocl_program_sources; source->name != NULL; source++) {
    if (source != subject && source->family != OCL_FAMILY_PORTABLE &&
        (are_kin (source->name, subject->name) || g_strv_contains (wanted, "*") ||
            g_strv_contains (wanted, source->name)))
      g_strv_builder_add (names, source->name);
  }
  return g_strv_builder_end (names);
}

/* A portable program runs among the programs that the device's plans take, except that a net has to
 * be told to use the portable methods. */
static OclFamily
choose_family (const OclCheck *check, const OclProgramSource *source, OclFamily usual)
{
  return source->family != OCL_FAMILY_PORTABLE || check->build != NULL ? source->family : usual;
}

static gboolean
run_once (const OclCheck *check, OclContext *context, const gchar *defines, GError **error)
{
  g_autoptr (OclStream) stream = ocl_stream_new (context, "check", OCL_STREAM_DEFAULT, error);

  if (stream == NULL)
    return FALSE;
  return check->build != NULL ? ocl_check_net_run (check, stream, defines, error)
                              : check->run (stream, defines, error);
}

/* A net learns which methods are refused by trying them. */
static gboolean
run_replanning (const OclCheck *check, OclContext *context, const gchar *defines, GError **error)
{
  for (;;) {
    g_autoptr (GError) failure = NULL;
    guint refusals = ocl_context_count_refusals (context);

    if (run_once (check, context, defines, &failure))
      return TRUE;
    if (!g_error_matches (failure, OCL_ERROR, OCL_ERROR_REFUSED) ||
        ocl_context_count_refusals (context) == refusals) {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  }
}

gboolean
ocl_check_run (OclContext *context, const OclProgramSource *source, const gchar *defines,
    const gchar *const *avoided, OclWatchFunc watch, gpointer data, GError **error)
{
  g_autoptr (GPtrArray) checks = find_checks (source);
  g_auto (GStrv) refused = list_avoided (source, avoided);
  OclFamily usual = ocl_context_get_family (context);
  gboolean passes = TRUE;

  for (guint i = 0; passes && i < checks->len; i++) {
    ocl_context_reset_trust (context, choose_family (checks->pdata[i], source, usual), watch, data);
    for (gchar **name = refused; *name != NULL; name++)
      ocl_context_refuse (context, *name);
    passes = run_replanning (checks->pdata[i], context, defines, error);
  }
  ocl_context_reset_trust (context, usual, NULL, NULL);
  return passes;
}

GStrv
ocl_check_list_variants (const OclProgramSource *source, const OclDevice *device)
{
  g_autoptr (GPtrArray) checks = find_checks (source);
  g_autoptr (GStrvBuilder) variants = g_strv_builder_new ();
  gboolean is_listed = FALSE;

  for (guint i = 0; source->family == OCL_FAMILY_GPU && i < checks->len; i++) {
    const OclCheck *check = checks->pdata[i];

    if (check->list_variants != NULL) {
      check->list_variants (device, variants);
      is_listed = TRUE;
    }
  }
  if (!is_listed)
    g_strv_builder_add (variants, "");
  return g_strv_builder_end (variants);
}
