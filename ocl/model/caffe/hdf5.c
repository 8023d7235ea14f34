/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "config.h"

#include "ocl/model/caffe/hdf5.h"

#ifdef HAVE_HDF5

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ocl/base/child.h"
#include "ocl/base/host.h"

/* The converter holds a layer as numbers and as a record, and its output lies in memory. */
#define CONVERSION_GROWTH 3

/* Runs the converter from @file to @output. It ends with a line on stderr: "ok", or the reason. The
 * exit status is no use, as an application that ignores SIGCHLD never gets it. */
static gboolean
run_converter (const OclFile *file, gint output, GError **error)
{
  g_autofree gchar *converter = ocl_child_find_program (OCL_HDF5_CONVERTER);
  g_autoptr (GSubprocessLauncher) launcher =
      g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDERR_PIPE);
  g_autoptr (GError) cause = NULL;
  gchar report[512] = "";

  g_subprocess_launcher_take_stdout_fd (launcher, fcntl (output, F_DUPFD_CLOEXEC, 0));
  g_autoptr (GSubprocess) process =
      g_subprocess_launcher_spawn (launcher, &cause, converter, file->path, NULL);
  if (process == NULL)
    return ocl_file_fail (file, error, OCL_ERROR_READ,
        "is an HDF5 file, and its converter did not start: %s. Install the plugin again.",
        cause->message);

  g_input_stream_read_all (
      g_subprocess_get_stderr_pipe (process), report, sizeof report - 1, NULL, NULL, NULL);
  report[strcspn (report, "\n")] = '\0';
  if (g_str_equal (report, "ok"))
    return TRUE;

  g_subprocess_force_exit (process);
  return ocl_file_fail (file, error, OCL_ERROR_FORMAT, "is an HDF5 file that %s.",
      g_str_has_prefix (report, "it ")
          ? report + strlen ("it ")
          : "is damaged: libhdf5 failed on it. Download or copy it again");
}

gboolean
ocl_caffe_convert_hdf5 (OclFile *file, GError **error)
{
  if (!ocl_file_check_size (file, OCL_MAX_BINARY_FILE_BYTES, error))
    return FALSE;

  gint output = memfd_create ("caffemodel", MFD_CLOEXEC);
  if (output < 0)
    return ocl_file_fail (file, error, OCL_ERROR_NO_MEMORY,
        "cannot be converted from HDF5: %s. Save it as a binary caffemodel.", g_strerror (errno));

  close (file->descriptor);
  file->descriptor = output;

  guint64 claimed = CONVERSION_GROWTH * file->size;
  if (!ocl_host_claim (claimed, "converting weights from HDF5", error))
    return FALSE;

  gboolean converted = run_converter (file, output, error);
  ocl_host_settle (claimed);
  file->size = (guint64) lseek (output, 0, SEEK_END);
  return converted;
}

#else

gboolean
ocl_caffe_convert_hdf5 (OclFile *file, GError **error)
{
  return ocl_file_fail (file, error, OCL_ERROR_UNSUPPORTED,
      "is an HDF5 file, and this build has no libhdf5. Install it and build with -Dhdf5=enabled, "
      "or save the weights as a binary caffemodel.");
}

#endif
