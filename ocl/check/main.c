/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The checker: the helper program that runs the known-answer checks, so that a driver that crashes
 * or hangs takes only this process with it. ocl/runtime/checker.h gives its arguments and messages.
 */
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "ocl/base/child.h"
#include "ocl/check/run.h"
#include "ocl/runtime/device-list.h"

#define EXIT_USAGE 2

/* It holds a compiler and a context, so it stays only while a plan may ask for more. */
#define IDLE_MS 5000

enum
{
  ARG_PLATFORM = 1,
  ARG_NAME,
  ARG_DRIVER,
  ARG_LIMITS,
  N_ARGS,
};

/* How far a check has come. */
typedef struct
{
  const OclProgramSource *subject;
  const gchar *wanted; /* defines */
  gchar *launched; /* the subject's defines: @wanted if that ran, else the latest; or NULL */
  gboolean uses_other_tuned;
  const OclProgramSource *latest;
  gchar *latest_defines;
} Progress;

static void
say (const gchar *kind, const gchar *program, const gchar *defines, const gchar *text)
{
  ocl_message_send (OCL_CHILD_SOCKET, OCL_MESSAGE (kind, program, defines, text));
}

static void
watch (const OclProgramSource *source, const gchar *defines, const gchar *kernel, gpointer data)
{
  Progress *progress = data;
  g_autofree gchar *what =
      kernel != NULL ? g_strdup_printf ("running kernel '%s'", kernel) : g_strdup ("building it");

  say ("step", source->name, defines, what);
  progress->latest = source;
  g_free (progress->latest_defines);
  progress->latest_defines = g_strdup (defines);

  if (source != progress->subject) {
    progress->uses_other_tuned |= source->family != OCL_FAMILY_PORTABLE;
  } else if (kernel != NULL && g_strcmp0 (progress->launched, progress->wanted) != 0) {
    g_free (progress->launched);
    progress->launched = g_strdup (defines);
  }
}

static void
report (const Progress *progress, const GError *error)
{
  const gchar *name = progress->subject->name;
  gint code = error != NULL && error->domain == OCL_ERROR ? error->code : -1;

  if (code == OCL_ERROR_BUILD || code == OCL_ERROR_KERNEL || code == OCL_ERROR_UNFIT ||
      code == OCL_ERROR_DEVICE_LOST) {
    say (code == OCL_ERROR_DEVICE_LOST ? "broke" : "failed", progress->latest->name,
        progress->latest_defines, error->message);
  } else if (error != NULL && code != OCL_ERROR_WRONG_ANSWER) {
    say ("unknown", name, progress->wanted, error->message);
  } else if (progress->launched == NULL && error == NULL) {
    say ("unknown", name, progress->wanted, "no check runs it");
  } else if (error != NULL) {
    say ("failed", progress->uses_other_tuned ? "" : name,
        progress->launched != NULL ? progress->launched : progress->wanted, error->message);
  } else {
    say ("passed", name, progress->launched, "");
  }
}

static void
serve (OclContext *context, GStrv request)
{
  const OclProgramSource *source = ocl_program_find (request[0]);
  Progress progress = { source, request[1], .latest = source,
    .latest_defines = g_strdup (request[1]) };
  g_autoptr (GError) error = NULL;

  if (source != NULL) {
    ocl_check_run (
        context, source, request[1], (const gchar **) request + 2, watch, &progress, &error);
    report (&progress, error);
  } else {
    say ("unknown", request[0], request[1], "the checker is of another version");
  }
  g_free (progress.launched);
  g_free (progress.latest_defines);
}

static OclContext *
open_device (gchar **argv, GError **error)
{
  /* `native` needs no driver to be loaded, and CUDA no other. */
  const gchar *selectors[] = { "native",
    g_str_equal (argv[ARG_PLATFORM], OCL_CUDA_PLATFORM) ? "cuda" : "auto" };

  for (guint i = 0; i < G_N_ELEMENTS (selectors); i++) {
    g_autoptr (OclDeviceList) list = ocl_device_list_new_for (selectors[i]);

    for (guint n = 0; n < list->devices->len; n++) {
      const OclDevice *device = list->devices->pdata[n];

      if (g_str_equal (device->platform, argv[ARG_PLATFORM]) &&
          g_str_equal (device->name, argv[ARG_NAME]) &&
          g_str_equal (device->driver, argv[ARG_DRIVER]))
        return ocl_context_new_untested (device, argv[ARG_LIMITS], error);
    }
  }
  g_set_error (error, OCL_ERROR, OCL_ERROR_NO_DEVICE, "the checker does not find the device");
  return NULL;
}

/* The main thread may be stuck in the driver when the parent goes. */
static gpointer
leave_with_parent (gpointer data)
{
  TEMP_FAILURE_RETRY (poll (&(struct pollfd){ .fd = OCL_CHILD_SOCKET }, 1, -1));
  _exit (EXIT_SUCCESS);
}

int
main (int argc, char **argv)
{
  OclContext *context = NULL;

  if (argc != N_ARGS) {
    g_printerr ("The plugin starts this program itself. Use gst-oclvision-info.\n");
    return EXIT_USAGE;
  }

  /* A crash here is an answer, and a Ctrl-C is the application's to handle. */
  setrlimit (RLIMIT_CORE, &(struct rlimit){ 0 });
  setpgid (0, 0);
  g_thread_try_new ("parent", leave_with_parent, NULL, NULL);

  while (poll (&(struct pollfd){ .fd = OCL_CHILD_SOCKET, .events = POLLIN }, 1, IDLE_MS) != 0) {
    g_auto (GStrv) request = ocl_message_receive (OCL_CHILD_SOCKET);
    g_autoptr (GError) error = NULL;

    if (request == NULL || g_strv_length (request) < 2)
      break;
    say ("step", request[0], request[1], "preparing its check");
    if (context == NULL)
      context = open_device (argv, &error);
    if (context != NULL)
      serve (context, request);
    else
      say ("unknown", request[0], request[1], error->message);
  }

  /* Closing would have PoCL compile everything once more for the cache, as the parent will. */
  _exit (EXIT_SUCCESS);
}
