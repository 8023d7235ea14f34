/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Files as people save them, and files that are not what they should be. */
#include <glib/gstdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "ocl/model/file.h"
#include "ocl/model/labels.h"
#include "ocl/model/mean.h"
#include "ocl/model/protobuf.h"
#include "tests/ocl/model/fixture.h"

#define DEFINITION \
  "# Modèle\ninput: 'x'\ninput_shape { dim: [1, 2] }\n" \
  "layer { name: 'échelle' type: 'Scale' bottom: 'x' top: 'y' }\n"
#define WEIGHTS "layer { name: 'échelle' blobs { shape { dims: 2 } floats: [2, 3] } }"
#define MEAN "num: 1 channels: 1 height: 1 width: 2 floats: [1, 2]"
#define ONNX \
  "ir_version: 8 graph { node { op: 'Relu' input: 'x' output: 'y' } output { name: 'y' } " \
  "input { name: 'x' type { tensor { element: 1 shape { dim { size: 2 } } } } } } " \
  "opset { version: 13 }"

typedef enum
{
  AS_MODEL,
  AS_WEIGHTS,
  AS_LABELS,
  AS_MEAN,
  N_ROLES,
} Role;

/* Fails unless @path is refused in @role, by an error with the path and the parts of @expected. */
static void
check_refused (const gchar *path, Role role, const gchar *expected)
{
  g_autoptr (GError) error = NULL;
  OclModelSource source = { .model_file = path };

  if (role == AS_WEIGHTS)
    source = (OclModelSource){ fixture_write ("good.prototxt", DEFINITION, -1), path };

  if (role == AS_LABELS)
    ck_assert_ptr_null (ocl_labels_load (path, FALSE, &error));
  else if (role == AS_MEAN)
    ck_assert_ptr_null (ocl_mean_load (path, 1, 1, 2, &error));
  else
    ck_assert_ptr_null (fixture_load (source, &error));
  fixture_check_error (error, path);
  fixture_check_error (error, expected);
}

static void
check_always_refused (const gchar *path, const gchar *expected)
{
  for (Role role = 0; role < N_ROLES; role++)
    check_refused (path, role, expected);
}

static const struct
{
  const gchar *encoding, *mark, *line_end;
} savings[] = {
  { "UTF-8", "", "\n" },
  { "UTF-8", "\xef\xbb\xbf", "\r\n" },
  { "UTF-8", "", "\r" },
  { "UTF-8", "", "\r\r\n" },
  { "UTF-8", "", " \t\n\n" },
  { "UTF-16LE", "\xef\xbb\xbf", "\r\n" },
  { "UTF-16BE", "\xef\xbb\xbf", "\n" },
  { "UTF-16LE", "", "\r\n" },
  { "UTF-16BE", "", "\n" },
  { "UTF-32LE", "\xef\xbb\xbf", "\n" },
  { "WINDOWS-1252", "", "\r\n" },
};

static const gchar *
save (const gchar *name, const gchar *text, gint way)
{
  g_autoptr (GString) changed = g_string_new (text);
  gsize size;

  g_string_replace (changed, "\n", savings[way].line_end, 0);
  g_string_prepend (changed, savings[way].mark);
  g_autofree gchar *data =
      g_convert (changed->str, -1, savings[way].encoding, "UTF-8", NULL, &size, NULL);
  return fixture_write (name, data, (gssize) size);
}

START_TEST (text_reads_however_it_was_saved)
{
  g_autoptr (GError) error = NULL;
  OclModelSource source = {
    .model_file = save ("net.prototxt", DEFINITION, _i),
    .weights_file = fixture_take ("net.caffemodel", encode_caffemodel (WEIGHTS)),
  };

  ocl_model_free (fixture_check (source, "1x2 = -6 -6"));

  const gchar *path = save ("labels.txt", "café\ntea\n\n\n", _i);
  g_auto (GStrv) labels = ocl_labels_load (path, FALSE, &error);
  ck_assert_no_error (error);
  ck_assert (g_strv_equal ((const gchar **) labels, (const gchar *[]){ "café", "tea", NULL }));
  fixture_offer_seed ("labels", path, NULL);
}
END_TEST

static const struct
{
  const gchar *text, *hex, *expected;
} impostors[] = {
  { "", NULL, "is empty|again" },
  { "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", NULL,
      "Git LFS pointer|git lfs pull" },
  { "/annex/objects/SHA256E-s9--00.onnx\n", NULL, "git annex get" },
  { "\n\n<!DOCTYPE html>\n<html><body>layer {", NULL, "HTML page|raw" },
  { "\xef\xbb\xbf<!-- hello --><HTML>", NULL, "HTML page" },
  { "<?xml version=\"1.0\"?><Error>AccessDenied</Error>", NULL, "XML document" },
  { "404: Not Found", NULL, "web server's error|download it again" },
  { "Entry not found\n", NULL, "web server's error" },
  { "Found. Redirecting to https://example.org/net.onnx", NULL, "redirection|curl -fL" },
  { "{\"error\":\"Invalid credentials\"}", NULL, "web server's error" },
  { "net: \"train_val.prototxt\"\n# rate\nbase_lr : 0.01\n", NULL, "Caffe solver|deploy" },
  { "{\\rtf1\\ansi cat}", NULL, "rich text|plain text" },
  { NULL, "504b0304 1400", "zip archive|Unpack" },
  { NULL, "1f8b0800", "gzip archive|Unpack" },
  { NULL, "425a6839 314159265359", "bzip2 archive" },
  { NULL, "fd377a585a00", "xz archive" },
  { NULL, "80028a0a6cfc", "PyTorch checkpoint|ONNX" },
  { NULL, "1c000000 54464c33", "TensorFlow Lite" },
  { NULL, "1000000000000000 7b22", "safetensors" },
  { NULL, "08e807 120161 1a020801 1a020801 2000", "solverstate|.caffemodel" },
  { NULL, "0a020801 0a020801", "TensorFlow graph" },
  { NULL, "00000000 00000000", "unknown kind" },
};

START_TEST (wrong_file_is_named)
{
  const gchar *path = impostors[_i].text != NULL
      ? fixture_write ("wrong", impostors[_i].text, -1)
      : fixture_take ("wrong", encode_from_hex (impostors[_i].hex));

  check_always_refused (path, impostors[_i].expected);
}
END_TEST

START_TEST (tar_archive_is_named)
{
  gchar header[512] = "model/deploy.prototxt";

  g_strlcpy (header + 257, "ustar", sizeof "ustar");
  check_always_refused (fixture_write ("wrong", header, sizeof header), "tar archive");
}
END_TEST

START_TEST (swapped_files_are_named)
{
  const gchar *paths[N_ROLES] = {
    [AS_MODEL] = fixture_write ("net.prototxt", DEFINITION, -1),
    [AS_WEIGHTS] = fixture_take ("net.caffemodel", encode_caffemodel (WEIGHTS)),
    [AS_LABELS] = fixture_write ("labels.txt", "cat\ndog\n", -1),
    [AS_MEAN] = fixture_take ("mean.binaryproto", encode_binaryproto (MEAN)),
  };
  const gchar *verdicts[N_ROLES] = {
    [AS_MODEL] = "(prototxt)|as model-file|swapped",
    [AS_WEIGHTS] = "(caffemodel)|as weights-file|swapped",
    [AS_LABELS] = "text",
    [AS_MEAN] = "(binaryproto)|as mean-file|swapped",
  };
  const gchar *onnx = fixture_take ("net.onnx", encode_onnx (ONNX));

  for (Role file = 0; file < N_ROLES; file++)
    for (Role role = 0; role < N_ROLES; role++)
      if (file != role)
        check_refused (paths[file], role, verdicts[file]);

  check_refused (onnx, AS_WEIGHTS, "an ONNX model|as model-file");
  fixture_check ((OclModelSource){ onnx, paths[AS_WEIGHTS] }, "!ONNX|weights-file|unset");
}
END_TEST

START_TEST (unreadable_paths_are_named)
{
  const gchar *pipe = fixture_path ("pipe");

  check_always_refused (fixture_path ("absent"), "does not exist");
  check_always_refused (fixture_path (""), "is a folder");
  ck_assert_int_eq (mkfifo (pipe, 0600), 0);
  check_always_refused (pipe, "is a pipe");
}
END_TEST

START_TEST (lack_of_permission_is_named)
{
  const gchar *path = fixture_write ("secret", DEFINITION, -1);
  gboolean is_root = geteuid () == 0;
  g_autoptr (GError) error = NULL;

  /* Root may read anything, so it reads as nobody. */
  g_chmod (path, 0);
  if (is_root && seteuid (65534) != 0) {
    test_skip ("root cannot become another user");
    return;
  }
  OclModel *model = ocl_model_load (&(OclModelSource){ path }, &error);
  ck_assert (!is_root || seteuid (0) == 0);

  ck_assert_ptr_null (model);
  fixture_check_error (error, "secret|permission denied|read access");
}
END_TEST

START_TEST (every_truncation_is_named)
{
  static const Role roles[] = { AS_WEIGHTS, AS_MODEL, AS_MEAN };
  g_autoptr (GByteArray) whole = _i == 0 ? encode_caffemodel (WEIGHTS)
      : _i == 1                          ? encode_onnx (ONNX)
                                         : encode_binaryproto (MEAN);

  /* The first few bytes of a caffemodel, which are the net's name, read as text. */
  for (guint size = _i == 0 ? 6 : 1; size < whole->len; size++)
    check_refused (fixture_write ("cut", whole->data, size), roles[_i], "truncated");
}
END_TEST

static glong
get_peak_mebibytes (void)
{
  struct rusage usage;

  getrusage (RUSAGE_SELF, &usage);
  return usage.ru_maxrss >> 10;
}

/* A sparse file of @size bytes that starts with @hex */
static const gchar *
write_huge (const gchar *hex, goffset size)
{
  const gchar *path = fixture_take ("huge", encode_from_hex (hex));

  ck_assert_int_eq (truncate (path, size), 0);
  return path;
}

START_TEST (huge_files_are_refused_unread)
{
  g_autofree gchar *comment = g_strnfill (16384, '#');
  const gchar *text = fixture_write ("huge.txt", comment, -1);
  glong before = get_peak_mebibytes ();

  check_refused (
      write_huge ("a206 00", G_GINT64_CONSTANT (3) << 30), AS_WEIGHTS, "limit is 2147483647");
  check_refused (write_huge ("0808 3a00", G_GINT64_CONSTANT (3) << 30), AS_MODEL, "limit is");
  check_refused (write_huge ("0801 1001 1801 2001", 1 << 30), AS_MEAN, "limit is");
  check_refused (write_huge ("a206 8080808006", 1 << 30), AS_WEIGHTS, "truncated");
  check_refused (write_huge ("a206 8080808006", (3 << 29) + 7), AS_WEIGHTS, "1536 MiB|1024 MiB");
  check_refused (write_huge ("a206 00", 1 << 30), AS_WEIGHTS, "damaged");
  check_refused (write_huge ("a206 faffffff03", 1 << 30 | 1), AS_WEIGHTS, "damaged");
  check_refused (write_huge ("0808 3a faffffff03 2a f4ffffff03", 1 << 30 | 2), AS_MODEL, "damaged");
  ck_assert_int_eq (truncate (text, 1 << 30), 0);
  check_refused (text, AS_MODEL, "limit is 16777216");
  check_refused (text, AS_LABELS, "limit is 16777216");
  ck_assert_int_lt (get_peak_mebibytes () - before, 64);
}
END_TEST

START_TEST (floods_of_records_are_refused)
{
  g_autoptr (GByteArray) records = g_byte_array_new ();
  GByteArray *file = g_byte_array_new ();

  /* Empty layers, or empty blobs in one layer */
  for (guint i = 0; i < 4 * OCL_MAX_PROTOBUF_FIELDS; i++)
    g_byte_array_append (records, (const guint8 *) (_i == 0 ? "\x12" : "\x3a"), 2);
  if (_i == 0)
    g_byte_array_append (file, records->data, records->len);
  else
    test_proto_add_bytes (file, 100, records->data, records->len);
  check_refused (fixture_take ("flood", file), AS_WEIGHTS, "which is the limit");
}
END_TEST

int
main (void)
{
  TCase *tests = fixture_new_case ("files");

  tcase_add_test (tests, huge_files_are_refused_unread);
  tcase_add_loop_test (tests, text_reads_however_it_was_saved, 0, G_N_ELEMENTS (savings));
  tcase_add_loop_test (tests, wrong_file_is_named, 0, G_N_ELEMENTS (impostors));
  tcase_add_test (tests, tar_archive_is_named);
  tcase_add_test (tests, swapped_files_are_named);
  tcase_add_test (tests, unreadable_paths_are_named);
  tcase_add_test (tests, lack_of_permission_is_named);
  tcase_add_loop_test (tests, every_truncation_is_named, 0, 3);
  tcase_add_loop_test (tests, floods_of_records_are_refused, 0, 2);
  return test_run ("model-files", tests);
}
