/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/model/file-kind.h"

#include "ocl/model/protobuf.h"

/* Long enough to get past the licence at the top of a prototxt. */
#define HEAD_BYTES 8192

/* Caffe's and ONNX's files show what they are within their first few fields. */
#define MAX_FIELDS_SEEN 64

typedef struct
{
  guint kind; /* an OclFileKind, or 0 if no reader takes it */
  const gchar *description; /* what follows "The file is" */
} Identity;

#define UNPACK " Unpack it and name the file inside."
#define EXPORT " Export the model to ONNX."

static const struct
{
  gsize offset;
  const gchar *signature;
  Identity identity;
} signatures[] = {
  { 0, "\x89HDF\r\n\x1a\n",
      { OCL_FILE_HDF5,
          "an HDF5 file. Give Caffe weights as weights-file and their prototxt as model-file; "
          "export a Keras model to ONNX." } },
  { 0, "\x93NUMPY", { OCL_FILE_NUMPY, "a NumPy array. If it is a mean, give it as mean-file." } },
  { 0, "PK\3\4",
      { 0,
          "a zip archive." UNPACK " If it is a PyTorch or Keras checkpoint, export it to ONNX." } },
  { 0, "\x1f\x8b", { 0, "a gzip archive." UNPACK } },
  { 4, "1AY&SY", { 0, "a bzip2 archive." UNPACK } },
  { 0, "\3757zXZ", { 0, "an xz archive." UNPACK } },
  { 0, "\x28\xb5\x2f\xfd", { 0, "a zstd archive." UNPACK } },
  { 0, "7z\xbc\xaf\x27\x1c", { 0, "a 7z archive." UNPACK } },
  { 0, "Rar!\x1a\x07", { 0, "a RAR archive." UNPACK } },
  { 257, "ustar", { 0, "a tar archive." UNPACK } },
  { 0, "\x80\x02\x8a\x0a", { 0, "a PyTorch checkpoint." EXPORT } },
  { 4, "TFL3", { 0, "a TensorFlow Lite model." EXPORT } },
  { 4, "ORTM",
      { 0, "a model in ONNX Runtime's own format. Use the ONNX file that it came from." } },
  { 0, "\x89PNG", { 0, "a PNG image. Check the path." } },
  { 0, "\xff\xd8\xff", { 0, "a JPEG image. Check the path." } },
  { 0, "%PDF-", { 0, "a PDF document. Check the path." } },
  { 0, "{\\rtf", { 0, "a rich text document. Save it as plain text." } },
};

const gchar *
ocl_file_guess_wide_encoding (const guint8 *data, gsize size)
{
  if (size >= 4 && memcmp (data, "\xff\xfe\0\0", 4) == 0)
    return "UTF-32LE";
  if (size >= 4 && memcmp (data, "\0\0\xfe\xff", 4) == 0)
    return "UTF-32BE";
  if (size >= 2 && memcmp (data, "\xff\xfe", 2) == 0)
    return "UTF-16LE";
  if (size >= 2 && memcmp (data, "\xfe\xff", 2) == 0)
    return "UTF-16BE";

  /* Without a mark: the first two characters and most others are Latin, so every other byte is
   * zero. Round half floats look the same, but no model starts with them. */
  gsize units = MIN (size, HEAD_BYTES) / 2, low = units > 0 && data[0] == 0, latin = 0;
  for (gsize i = 0; i < units; i++) {
    guint8 c = data[2 * i + low];
    if (data[2 * i + 1 - low] == 0 && (c >= ' ' || g_ascii_isspace (c)))
      latin++;
    else if (i < 2)
      return NULL;
  }
  if (2 * latin <= units)
    return NULL;
  return low == 0 ? "UTF-16LE" : "UTF-16BE";
}

/* The head of a text file, in lower case and without what is not ASCII; NULL if it is binary. */
static gchar *
get_ascii (const guint8 *head, gsize size)
{
  gboolean wide = ocl_file_guess_wide_encoding (head, size) != NULL;
  g_autoptr (GString) text = g_string_sized_new (size);

  for (gsize i = 0; i < size; i++) {
    gchar c = (gchar) head[i];
    if (g_ascii_isprint (c) || g_ascii_isspace (c))
      g_string_append_c (text, c == '\r' ? '\n' : g_ascii_tolower (c));
    else if (head[i] < ' ' && c != '\x1a' && !wide)
      return NULL;
  }
  return g_string_free (g_steal_pointer (&text), FALSE);
}

/* Whether some line starts with @word and then one of the characters in @next. */
static gboolean
has_line (const gchar *text, const gchar *word, const gchar *next)
{
  for (const gchar *line = text; line != NULL; line = strchr (line, '\n')) {
    line += strspn (line, " \t\n");
    if (!g_str_has_prefix (line, word))
      continue;
    const gchar *rest = line + strlen (word);
    if (strspn (rest + strspn (rest, " \t\n"), next) > 0)
      return TRUE;
  }
  return FALSE;
}

/* Code and model hosts answer a bad link with one line of plain text or JSON. */
static gboolean
is_server_reply (const gchar *text)
{
  static const gchar *const replies[] = { "404: not found", "404 not found", "404 page not found",
    "400: invalid request", "entry not found", "repository not found", "revision not found",
    "invalid username or password", "access to model ", "found. redirecting to ",
    "temporary redirect. redirecting to ", "{\"error\":\"" };
  const gchar *rest = text + strcspn (text, "\n");

  if (rest[strspn (rest, " \t\n")] != '\0')
    return FALSE;
  for (gsize i = 0; i < G_N_ELEMENTS (replies); i++)
    if (g_str_has_prefix (text, replies[i]))
      return TRUE;
  return FALSE;
}

/* What a failed download leaves in a file's place; no description for other text. */
static Identity
identify_stand_in (const gchar *text)
{
  text += strspn (text, " \t\n");

  if (g_str_has_prefix (text, "version https://git-lfs"))
    return (Identity){ 0,
      "a Git LFS pointer, not the file itself. Run \"git lfs pull\" in its repository, or download "
      "the real file." };
  if (g_str_has_prefix (text, "/annex/objects/"))
    return (
        Identity){ 0, "a git-annex pointer, not the file itself. Run \"git annex get\" on it." };
  if (*text == '<' &&
      (strstr (text, "<html") || strstr (text, "<!doctype html") || strstr (text, "<body")))
    return (Identity){ 0,
      "an HTML page, not the file itself. Download it again from the site's raw or direct link." };
  if (g_str_has_prefix (text, "<?xml"))
    return (Identity){ 0,
      "an XML document: a server's error page, or another tool's model. Download it again, or "
      "export the model to ONNX." };
  if (is_server_reply (text))
    return (Identity){ 0,
      "a web server's error or redirection, not the file itself. Check the link and your access "
      "to it, and download it again, following redirections (curl -fL)." };
  return (Identity){ 0, NULL };
}

static Identity
identify_text (const gchar *text)
{
  Identity stand_in = identify_stand_in (text);

  if (stand_in.description != NULL)
    return stand_in;
  if (has_line (text, "base_lr", ":") || has_line (text, "max_iter", ":") ||
      has_line (text, "lr_policy", ":"))
    return (Identity){ 0,
      "a Caffe solver, which only steers training. Use the net that its \"net\" line names, or "
      "the deploy prototxt, as model-file, and the .caffemodel as weights-file." };
  if (has_line (text, "layer", "{<") || has_line (text, "layers", "{<"))
    return (Identity){ OCL_FILE_PROTOTXT,
      "a Caffe net definition (prototxt). Give it as model-file, and the .caffemodel as "
      "weights-file; are the arguments swapped?" };
  return (Identity){ OCL_FILE_TEXT, "a text file, where a binary one is needed. Check the path." };
}

/* Protocol buffers have no signature, but the numbers and types of the outer fields differ. */
static Identity
identify_protobuf (const OclFile *file)
{
  guint integers[128] = { 0 }, records[128] = { 0 };
  OclProtobufField field;
  guint64 offset = 0;

  for (guint i = 0; i < MAX_FIELDS_SEEN && offset < file->size; i++) {
    if (!ocl_protobuf_peek (file, offset, &field) || field.number >= G_N_ELEMENTS (records))
      break;
    (field.is_record ? records : integers)[field.number]++;
    offset = field.offset + field.size;
  }

  if (records[100] || (records[2] && !integers[1]))
    return (Identity){ OCL_FILE_CAFFEMODEL,
      "a file of Caffe weights (caffemodel). Give it as weights-file, and its prototxt as "
      "model-file; are the arguments swapped?" };
  if ((integers[1] && integers[2] && integers[3] && integers[4]) ||
      (!integers[1] && !records[1] && (records[5] || records[7] || records[8])))
    return (Identity){ OCL_FILE_BINARYPROTO,
      "a Caffe mean image (binaryproto). Give it as mean-file; are the arguments swapped?" };
  if (integers[1] && records[7])
    return (
        Identity){ OCL_FILE_ONNX, "an ONNX model. Give it as model-file, with no weights-file." };
  if (integers[1] && records[2] && (records[3] > 1 || integers[4]))
    return (Identity){ 0,
      "a Caffe solverstate, which holds the progress of training and no weights. Use the "
      ".caffemodel that was saved with it." };
  if (records[1] > 1)
    return (Identity){ 0, "a TensorFlow graph, or another tool's model." EXPORT };
  return (Identity){ 0,
    "binary data of an unknown kind, or damaged or truncated near its start. Check the path, or "
    "download it again." };
}

static Identity
identify (const OclFile *file, const guint8 *head, gsize size)
{
  for (gsize i = 0; i < G_N_ELEMENTS (signatures); i++) {
    gsize offset = signatures[i].offset, length = strlen (signatures[i].signature);
    if (offset + length <= size && memcmp (head + offset, signatures[i].signature, length) == 0)
      return signatures[i].identity;
  }

  /* A length of 64 bits, then a JSON object */
  if (size >= 10 && memcmp (head + 4, "\0\0\0\0{\"", 6) == 0)
    return (Identity){ 0, "a safetensors checkpoint, which holds weights and no net." EXPORT };

  g_autofree gchar *text = get_ascii (head, size);
  return text != NULL ? identify_text (text) : identify_protobuf (file);
}

gboolean
ocl_file_expect (const OclFile *file, guint accepted, OclFileKind *kind, GError **error)
{
  guint8 head[HEAD_BYTES];
  gsize size = (gsize) MIN (file->size, sizeof head);

  if (!ocl_file_read_into (file, 0, size, head, error))
    return FALSE;

  Identity identity = identify (file, head, size);
  *kind = (OclFileKind) identity.kind;
  return (identity.kind & accepted) != 0 ||
      ocl_file_fail (file, error, OCL_ERROR_FORMAT, "is %s", identity.description);
}

gboolean
ocl_file_refuse_stand_in (const OclFile *file, GError **error)
{
  guint8 head[HEAD_BYTES];
  gsize size = (gsize) MIN (file->size, sizeof head);

  if (!ocl_file_read_into (file, 0, size, head, error))
    return FALSE;

  g_autofree gchar *text = get_ascii (head, size);
  const gchar *description = text != NULL ? identify_stand_in (text).description : NULL;
  return description == NULL || ocl_file_fail (file, error, OCL_ERROR_FORMAT, "is %s", description);
}
