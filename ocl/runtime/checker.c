/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/runtime/checker.h"

#include <signal.h>

#include "config.h"
#include "ocl/base/child.h"
#include "ocl/base/log.h"

/* The slowest sound step that was measured, a build on PoCL, takes a few seconds on a server's
 * core. This leaves room for a board that is several times slower. */
#define DEFAULT_TIME_LIMIT 30
#define MAX_TIME_LIMIT 86400

enum
{
  FIELD_KIND,
  FIELD_PROGRAM,
  FIELD_DEFINES,
  FIELD_TEXT,
  N_FIELDS,
};

struct _OclChecker
{
  const OclDevice *device;
  const gchar *limits;
  OclChild *child; /* kept between checks, as opening a device takes longer than most of them */
};

void
ocl_verdict_clear (OclVerdict *verdict)
{
  g_clear_pointer (&verdict->program, g_free);
  g_clear_pointer (&verdict->defines, g_free);
  g_clear_pointer (&verdict->reason, g_free);
}

guint
ocl_checker_get_time_limit (void)
{
  const gchar *text = g_getenv ("GST_OCLVISION_CHECK_TIME");
  guint64 seconds;

  if (text == NULL || !g_ascii_string_to_unsigned (text, 10, 1, MAX_TIME_LIMIT, &seconds, NULL))
    return DEFAULT_TIME_LIMIT;
  return (guint) seconds;
}

OclChecker *
ocl_checker_new (const OclDevice *device, const gchar *limits)
{
  return g_memdup2 (&(OclChecker){ device, limits != NULL ? limits : "" }, sizeof (OclChecker));
}

void
ocl_checker_free (OclChecker *checker)
{
  g_clear_pointer (&checker->child, ocl_child_free);
  g_free (checker);
}

static gboolean
start (OclChecker *checker, GError **error)
{
  const OclDevice *device = checker->device;
  const gchar *chosen = g_getenv ("GST_OCLVISION_CHECKER");
  g_autofree gchar *path =
      chosen != NULL && *chosen != '\0' ? g_strdup (chosen) : ocl_child_find_program (OCL_CHECKER);

  OCL_DEBUG (OCL_LOG_PROGRAM, "starting %s", path);
  checker->child = ocl_child_new (
      OCL_MESSAGE (path, device->platform, device->name, device->driver, checker->limits), error);
  return checker->child != NULL;
}

/* Takes @reason. */
static OclVerdict
make_verdict (OclVerdictKind kind, gboolean is_lasting, GStrv message, gchar *reason)
{
  const gchar *program = message[FIELD_PROGRAM];

  return (OclVerdict){ kind, is_lasting, *program != '\0' ? g_strdup (program) : NULL,
    g_strdup (message[FIELD_DEFINES]), reason };
}

static OclVerdict
read_answer (GStrv message)
{
  const gchar *word = message[FIELD_KIND];
  gchar *reason = g_strdup (message[FIELD_TEXT]);

  if (g_str_equal (word, "passed"))
    return make_verdict (OCL_VERDICT_PASSED, TRUE, message, reason);
  if (g_str_equal (word, "failed") || g_str_equal (word, "broke"))
    return make_verdict (OCL_VERDICT_FAILED, g_str_equal (word, "failed"), message, reason);
  return make_verdict (OCL_VERDICT_UNKNOWN, FALSE, message, reason);
}

/* Whether @signal comes from a process's own doing, and not from a user or a lack of memory. */
static gboolean
is_crash (gint signal)
{
  return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
      signal == SIGABRT || signal == SIGTRAP;
}

/* The checker went, or ran out of time, in the middle of @step. */
static OclVerdict
explain_silence (OclChecker *checker, GStrv step, gboolean timed_out)
{
  const gchar *what = step[FIELD_TEXT];

  if (timed_out) {
    return make_verdict (OCL_VERDICT_FAILED, TRUE, step,
        g_strdup_printf (
            "the driver had not finished %s after %u s", what, ocl_checker_get_time_limit ()));
  }

  gint signal = ocl_child_get_signal (checker->child);
  if (signal != 0 && !is_crash (signal)) {
    return make_verdict (OCL_VERDICT_UNKNOWN, FALSE, step,
        g_strdup_printf ("the checker was ended from outside (%s)", g_strsignal (signal)));
  }
  return make_verdict (OCL_VERDICT_FAILED, TRUE, step,
      g_strdup_printf ("the driver crashed while %s%s%s%s", what, signal != 0 ? " (" : "",
          signal != 0 ? g_strsignal (signal) : "", signal != 0 ? ")" : ""));
}

/* FALSE if the checker was gone before it began. */
static gboolean
converse (OclChecker *checker, const gchar *const *request, OclVerdict *verdict)
{
  gint64 limit = ocl_checker_get_time_limit () * G_TIME_SPAN_SECOND;
  g_auto (GStrv) step = NULL;
  gboolean timed_out = FALSE;

  for (gboolean is_there = ocl_child_send (checker->child, request); is_there;) {
    g_auto (GStrv) message = ocl_child_receive (checker->child, limit, &timed_out);

    if (message == NULL || g_strv_length (message) != N_FIELDS)
      break;
    if (!g_str_equal (message[FIELD_KIND], "step")) {
      *verdict = read_answer (message);
      return TRUE;
    }
    OCL_DEBUG (OCL_LOG_PROGRAM, "checking %s: %s", message[FIELD_PROGRAM], message[FIELD_TEXT]);
    g_strfreev (step);
    step = g_steal_pointer (&message);
  }
  if (step != NULL)
    *verdict = explain_silence (checker, step, timed_out);
  return step != NULL;
}

OclVerdict
ocl_checker_run (
    OclChecker *checker, const gchar *program, const gchar *defines, const gchar *const *avoided)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_autoptr (GError) error = NULL;
  OclVerdict verdict = { OCL_VERDICT_UNKNOWN };

  g_strv_builder_add_many (builder, program, defines, NULL);
  g_strv_builder_addv (builder, (const gchar **) avoided);
  g_auto (GStrv) words = g_strv_builder_end (builder);
  const gchar *const *request = (const gchar *const *) words;

  /* A checker leaves when it has been idle for a while. */
  if (checker->child != NULL && !converse (checker, request, &verdict))
    g_clear_pointer (&checker->child, ocl_child_free);
  if (checker->child == NULL &&
      (!start (checker, &error) || !converse (checker, request, &verdict))) {
    verdict.reason = g_strdup_printf ("%s did not start%s%s", OCL_CHECKER,
        error != NULL ? ": " : "", error != NULL ? error->message : "");
  }

  /* A failure may have ruined its context. */
  if (verdict.kind != OCL_VERDICT_PASSED)
    g_clear_pointer (&checker->child, ocl_child_free);
  return verdict;
}
