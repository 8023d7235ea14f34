/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Mean images, and how they are fitted to an input. */
#include "ocl/model/mean.h"
#include "tests/ocl/model/fixture.h"

/* One channel of 2 rows and 5 columns, and three channels of 1 row and 2 columns */
#define GREY "num: 1 channels: 1 height: 2 width: 5 floats: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]"
#define COLOUR "shape { dims: [3, 1, 2] } doubles: [1, 2, 3, 4, 5, 6]"

#define NUMPY(type, order, shape) \
  "{'descr': '" type "', 'fortran_order': " order ", 'shape': (" shape "), }\n"

static const struct
{
  const gchar *text; /* a blob, or a NumPy header */
  const gchar *hex; /* a NumPy array's values */
  gint channels, height, width;
  gboolean per_pixel;
  const gchar *expected;
} means[] = {
  { GREY, NULL, 1, 2, 5, TRUE, "0 1 2 3 4 5 6 7 8 9" },
  { GREY, NULL, 1, 1, 2, TRUE, "1 2" },
  { GREY, NULL, 1, 2, 3, TRUE, "1 2 3 6 7 8" },
  { GREY, NULL, 1, 3, 3, FALSE, "4.5" },
  { GREY, NULL, 3, 2, 5, FALSE, "!has 1 channels|input has 3" },
  { COLOUR, NULL, 3, 1, 2, TRUE, "1 2 3 4 5 6" },
  { COLOUR, NULL, 3, 8, 8, FALSE, "1.5 3.5 5.5" },
  { "shape { dims: [1, 3, 1, 1] } floats: [1, 2, 3]", NULL, 3, 8, 8, FALSE, "1 2 3" },
  { "shape { dims: [1, 1, 2, 3] } floats: [1, 2, 3, 4, 5, 6]", NULL, 1, 2, 3, TRUE, "1 2 3 4 5 6" },
  { "shape { dims: [2, 1, 1, 1] } floats: [1, 2]", NULL, 1, 1, 1, FALSE, "!2x1x1x1" },
  { "shape { dims: [1, 1, 1, 2] } floats: [1, nan]", NULL, 1, 1, 2, FALSE, "!not finite" },
  { NUMPY ("|u1", "False", "3,"), "010203", 3, 8, 8, FALSE, "1 2 3" },
  { NUMPY ("|u1", "False", "3L, 1L, 2L"), "010203040506", 3, 1, 2, TRUE, "1 2 3 4 5 6" },
  { NUMPY ("|u1", "True", "3, 1, 2"), "010203040506", 3, 1, 2, TRUE, "1 4 2 5 3 6" },
  { NUMPY ("|u1", "False", "2, 1, 3"), "010203040506", 3, 2, 1, TRUE, "1 4 2 5 3 6" },
  { NUMPY ("<f8", "False", "1, 1"), "0000000000000440", 1, 1, 1, TRUE, "2.5" },
  { NUMPY ("<f2", "False", "1, 5"), "00c1 0004 0180 ff7b 0000", 1, 1, 5, TRUE,
      "-2.5 0.000061 0 65504 0" },
  { NUMPY ("<f4", "False", "3, 256, 256"), "00", 3, 1, 1, FALSE, "!truncated" },
  { NUMPY ("|O", "False", "3,"), "00", 3, 1, 1, FALSE, "!not a NumPy array of floats" },
};

static GByteArray *
make_numpy (const gchar *header, const gchar *hex)
{
  GByteArray *file = encode_from_hex ("93 4e554d5059 0100 0000");
  g_autoptr (GByteArray) values = encode_from_hex (hex);

  file->data[8] = (guint8) strlen (header);
  g_byte_array_append (file, (const guint8 *) header, strlen (header));
  return g_byte_array_append (file, values->data, values->len);
}

START_TEST (mean_fits_the_input)
{
  gint channels = means[_i].channels, height = means[_i].height, width = means[_i].width;
  const gchar *path = fixture_take ("mean",
      means[_i].hex != NULL ? make_numpy (means[_i].text, means[_i].hex)
                            : encode_binaryproto (means[_i].text));
  g_autoptr (GError) error = NULL;
  g_autoptr (OclMean) mean = ocl_mean_load (path, channels, height, width, &error);

  fixture_offer_seed ("mean", path, NULL);
  if (*means[_i].expected == '!') {
    fixture_check_error (error, means[_i].expected + 1);
    return;
  }

  ck_assert_no_error (error);
  ck_assert_int_eq (mean->per_pixel, means[_i].per_pixel);
  fixture_check_values (
      mean->values, mean->per_pixel ? channels * height * width : channels, means[_i].expected);
}
END_TEST

int
main (void)
{
  TCase *tests = fixture_new_case ("mean");

  tcase_add_loop_test (tests, mean_fits_the_input, 0, G_N_ELEMENTS (means));
  return test_run ("mean", tests);
}
