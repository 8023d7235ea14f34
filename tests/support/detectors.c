/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/detectors.h"

#include "tests/support/models.h"
#include "tests/support/protobuf.h"

#define MAX_RANK 6

typedef struct
{
  gchar name[64];
  guint rank;
  gint64 dims[MAX_RANK];
  gsize count;
} Port;

static Port
parse_port (const gchar *text)
{
  Port port = { .count = 1 };
  gchar *rest = strchr (text, ':');

  memcpy (port.name, text, (gsize) (rest - text));
  while (*rest != '\0') {
    port.dims[port.rank] = g_ascii_strtoll (rest + 1, &rest, 10);
    port.count *= (gsize) port.dims[port.rank++];
  }
  return port;
}

static void
add_port (GByteArray *graph, gboolean is_output, const Port *port)
{
  GByteArray *shape = g_byte_array_new ();

  for (guint i = 0; i < port->rank; i++)
    test_proto_add_message (
        shape, 1, test_proto_add_number (g_byte_array_new (), 1, port->dims[i]));

  GByteArray *tensor =
      test_proto_add_message (test_proto_add_number (g_byte_array_new (), 1, 1), 2, shape);
  GByteArray *value = test_proto_add_text (g_byte_array_new (), 1, port->name);

  test_proto_add_message (value, 2, test_proto_add_message (g_byte_array_new (), 1, tensor));
  test_proto_add_message (graph, is_output ? 12 : 11, value);
}

static void
add_constant (GByteArray *graph, const Port *port, const gfloat *values)
{
  GByteArray *tensor = test_proto_add_number (g_byte_array_new (), 2, 1);

  for (guint i = 0; i < port->rank; i++)
    test_proto_add_number (tensor, 1, port->dims[i]);
  test_proto_add_text (tensor, 8, port->name);
  test_proto_add_bytes (tensor, 9, values, port->count * sizeof (gfloat));
  test_proto_add_message (graph, 5, tensor);
}

static void
add_scalar (GByteArray *graph, const gchar *name, gfloat value)
{
  Port port = { .count = 1 };

  g_strlcpy (port.name, name, sizeof (port.name));
  add_constant (graph, &port, &value);
}

/* "axis=2" or "axes=2,3,": a list ends with a comma. */
static GByteArray *
new_attribute (gchar *text)
{
  gchar *rest = strchr (text, '=');
  gboolean is_list = g_str_has_suffix (text, ",");

  *rest = '\0';

  GByteArray *attribute = test_proto_add_text (g_byte_array_new (), 1, text);

  do
    test_proto_add_number (
        attribute, is_list ? 8 : 3, (guint64) g_ascii_strtoll (rest + 1, &rest, 10));
  while (is_list && rest[1] != '\0');
  return test_proto_add_number (attribute, 20, is_list ? 7 : 2);
}

/* The words are the output, the operator, and then its inputs and attributes. */
G_GNUC_PRINTF (2, 3)
static void
add_node (GByteArray *graph, const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree gchar *text = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  g_auto (GStrv) words = g_strsplit (text, " ", -1);
  GByteArray *node = test_proto_add_text (g_byte_array_new (), 2, words[0]);

  test_proto_add_text (node, 4, words[1]);
  for (gchar **word = words + 2; *word != NULL; word++) {
    if (strchr (*word, '=') != NULL)
      test_proto_add_message (node, 5, new_attribute (*word));
    else
      test_proto_add_text (node, 1, *word);
  }
  test_proto_add_message (graph, 1, node);
}

/* Takes @graph. In opset 9 the operators take their parameters as attributes. */
static void
write_model (const gchar *folder, GByteArray *graph, const gchar *metadata)
{
  g_autoptr (GByteArray) model =
      test_proto_add_message (test_proto_add_number (g_byte_array_new (), 1, 7), 7, graph);
  g_auto (GStrv) pairs = g_strsplit_set (metadata != NULL ? metadata : "", " =", -1);

  test_proto_add_message (model, 8, test_proto_add_number (g_byte_array_new (), 2, 9));
  for (gchar **pair = pairs; *pair != NULL; pair += 2)
    test_proto_add_message (model, 14,
        test_proto_add_text (test_proto_add_text (g_byte_array_new (), 1, pair[0]), 2, pair[1]));
  test_model_write_file (folder, "model.onnx", model->data, (gssize) model->len);
}

static gfloat *
parse_values (const gchar *text, gsize count)
{
  g_auto (GStrv) words = g_strsplit_set (text, " ", -1);
  gfloat *values = g_new0 (gfloat, count);
  gsize place = 0, step = 1;

  for (gchar **word = words; *word != NULL; word++) {
    if (**word == '@') {
      place = g_ascii_strtoull (*word + 1, NULL, 10);
    } else if (**word == '/') {
      step = g_ascii_strtoull (*word + 1, NULL, 10);
    } else if (**word == '=') {
      gfloat value = (gfloat) g_ascii_strtod (*word + 1, NULL);

      for (gsize i = 0; i < count; i++)
        values[i] = value;
    } else if (**word != '\0') {
      g_assert_cmpuint (place, <, count);
      values[place] = (gfloat) g_ascii_strtod (*word, NULL);
      place += step;
    }
  }
  return values;
}

/* Returns the name of @sum with the last value of @input added to its first element. */
static gchar *
add_side_input (GByteArray *graph, const gchar *sum, const Port *input, Port first_output)
{
  g_autofree gfloat *mask = g_new0 (gfloat, first_output.count);

  mask[0] = 1;
  g_snprintf (first_output.name, sizeof (first_output.name), "%.40s_mask", input->name);
  add_constant (graph, &first_output, mask);
  add_node (graph, "%s_end Slice %s starts=-1, ends=99999, axes=%u,", input->name, input->name,
      input->rank - 1);
  add_node (graph, "%s_value ReduceMean %s_end keepdims=0", input->name, input->name);
  add_node (graph, "%s_term Mul %s_mask %s_value", input->name, input->name, input->name);
  add_node (graph, "%s_sum Add %s %s_term", input->name, sum, input->name);
  return g_strdup_printf ("%s_sum", input->name);
}

static void
join_parts (GByteArray *graph, gchar **outputs, const gchar *endings)
{
  g_autoptr (GString) names = g_string_new (NULL);
  Port joined = parse_port (outputs[0]);

  g_strlcpy (joined.name, "joined", sizeof (joined.name));
  joined.dims[1] = 0;
  add_scalar (graph, "stride", 8);
  for (guint i = 0; outputs[i] != NULL; i++) {
    Port part = parse_port (outputs[i]);

    if (endings[i] == 's')
      add_node (graph, "part%u Sigmoid %s", i, part.name);
    else
      add_node (graph, "part%u Mul %s stride", i, part.name);
    g_string_append_printf (names, "part%u ", i);
    joined.dims[1] += part.dims[1];
  }
  add_node (graph, "joined Concat %saxis=1", names->str);
  add_port (graph, TRUE, &joined);
}

void
test_detector_write_stand_in (const gchar *folder, const TestStandIn *model)
{
  GByteArray *graph = g_byte_array_new ();
  g_auto (GStrv) words = g_strsplit (model->ports, " ", -1);
  g_auto (GStrv) parts = g_strsplit (model->values, ";", -1);
  Port image = parse_port (words[0]);
  guint n_inputs = 1;

  add_port (graph, FALSE, &image);
  add_scalar (graph, "zero", 0);
  add_node (graph, "mean ReduceMean %s keepdims=0", image.name);
  add_node (graph, "nothing Mul mean zero");
  while (!g_str_equal (words[n_inputs], ">"))
    n_inputs++;

  gchar **outputs = words + n_inputs + 1;

  for (guint i = 0; outputs[i] != NULL; i++) {
    Port output = parse_port (outputs[i]), constant = output;
    g_autofree gfloat *values =
        parse_values (i < g_strv_length (parts) ? parts[i] : "", output.count);
    g_autofree gchar *sum = g_strdup_printf ("values%u", i);

    g_strlcpy (constant.name, sum, sizeof (constant.name));
    add_constant (graph, &constant, values);
    for (guint k = 1; i == 0 && k < n_inputs; k++) {
      Port input = parse_port (words[k]);
      g_autofree gchar *previous = sum;

      add_port (graph, FALSE, &input);
      sum = add_side_input (graph, previous, &input, output);
    }
    add_node (graph, "%s Add %s nothing", output.name, sum);
    if (model->parts == NULL)
      add_port (graph, TRUE, &output);
  }
  if (model->parts != NULL && outputs[0] != NULL)
    join_parts (graph, outputs, model->parts);
  write_model (folder, graph, model->metadata);
}

/* The nodes that give the first and the last edge of what is lit along @axis, each as [1, 3, 1]. */
static void
add_extent (GByteArray *graph, const gchar *first, const gchar *last, guint axis, gint length)
{
  Port rising = { "", 1, { length }, (gsize) length }, falling = rising;
  g_autofree gfloat *values = g_new (gfloat, length);

  g_snprintf (rising.name, sizeof (rising.name), "rising%u", axis);
  g_snprintf (falling.name, sizeof (falling.name), "falling%u", axis);
  for (gint i = 0; i < length; i++)
    values[i] = (gfloat) (i + 1);
  add_constant (graph, &rising, values);
  for (gint i = 0; i < length; i++)
    values[i] = (gfloat) (length - i);
  add_constant (graph, &falling, values);

  add_node (graph, "line%u ReduceMax lit axes=%u, keepdims=0", axis, 5 - axis);
  add_node (graph, "up%u Mul line%u rising%u", axis, axis, axis);
  add_node (graph, "%s ReduceMax up%u axes=2,", last, axis);
  add_node (graph, "down%u Mul line%u falling%u", axis, axis, axis);
  add_node (graph, "rest%u ReduceMax down%u axes=2,", axis, axis);
  add_node (graph, "%s Sub length%u rest%u", first, axis, axis);
}

void
test_detector_write_colours (const gchar *folder)
{
  GByteArray *graph = g_byte_array_new ();

  add_port (
      graph, FALSE, &(Port){ "images", 4, { 1, 3, TEST_DETECTOR_HEIGHT, TEST_DETECTOR_WIDTH } });
  add_port (graph, TRUE, &(Port){ "output", 3, { 1, 3, 6 } });
  add_scalar (graph, "level", 190.3f / 255);
  add_scalar (graph, "steepness", 1e6f);
  add_scalar (graph, "half", 0.5f);
  add_scalar (graph, "length2", TEST_DETECTOR_HEIGHT);
  add_scalar (graph, "length3", TEST_DETECTOR_WIDTH);
  add_constant (graph, &(Port){ "classes", 3, { 1, 3, 1 }, 3 }, (const gfloat[]){ 0, 1, 2 });

  add_node (graph, "excess Sub images level");
  add_node (graph, "steep Mul excess steepness");
  add_node (graph, "lit HardSigmoid steep");
  add_extent (graph, "left", "right", 3, TEST_DETECTOR_WIDTH);
  add_extent (graph, "top", "bottom", 2, TEST_DETECTOR_HEIGHT);
  add_node (graph, "rows ReduceMean images axes=3, keepdims=0");
  add_node (graph, "mean ReduceMean rows axes=2,");
  add_node (graph, "halved Mul mean half");
  add_node (graph, "score Add halved half");
  add_node (graph, "output Concat left top right bottom score classes axis=2");
  write_model (folder, graph, NULL);
  test_model_write_file (folder, "labels.txt", "red\ngreen\nblue\n", -1);
}
