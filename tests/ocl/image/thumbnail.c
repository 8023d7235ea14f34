/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Thumbnails of frames in every layout, against plain C. */
#include "ocl/image/thumbnail.h"

#include "tests/support/frames.h"
#include "tests/support/suite.h"

/* Neither is a multiple of the block's side. */
#define WIDTH 23
#define HEIGHT 13
#define SIDE 4

static void
assert_block (const OclPicture *picture, const TestFrame *frame, gint left, gint top)
{
  const gint width = MIN (SIDE, WIDTH - left), height = MIN (SIDE, HEIGHT - top);
  gdouble luma = 0;
  gfloat rgb[3];
  guint8 yuv[3];

  for (gint i = 0; i < width * height; i++)
    luma += test_frame_get_luma (frame, left + i % width, top + i / width);
  test_frame_get_rgb (frame, left + width / 2, top + height / 2, rgb);

  const gdouble grey = 0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2];

  ocl_picture_read (picture, left + width - 1, top + height - 1, yuv);
  ck_assert_double_eq_tol (yuv[0], luma / (width * height), 0.51);
  ck_assert_double_eq_tol (yuv[1], picture->is_yuv ? 128 + (rgb[2] - grey) / 2 : 128, 0.51);
  ck_assert_double_eq_tol (yuv[2], picture->is_yuv ? 128 + (rgb[0] - grey) * 5 / 8 : 128, 0.51);
}

START_TEST (blocks_have_their_mean_luma_and_their_centres_colour)
{
  const gboolean has_colour = _i;
  g_autoptr (GError) error = NULL;
  g_autoptr (OclContext) context = test_context_new (NULL);
  g_autoptr (OclStream) stream = ocl_stream_new (context, "test", OCL_STREAM_DEFAULT, &error);
  ck_assert_no_error (error);
  g_autoptr (OclThumbnail) thumbnail =
      ocl_thumbnail_new (stream, WIDTH, HEIGHT, 6 * 4, has_colour, &error);
  ck_assert_no_error (error);

  for (TestFormat format = 0; format < TEST_N_FORMATS; format++) {
    g_autoptr (TestFrame) frame =
        test_frame_new_random (&(TestFrameParams){ format, WIDTH, HEIGHT, 2, 4, 3 }, format);
    const OclFrame uploaded = test_frame_upload (frame, stream);
    const OclPicture *picture = ocl_thumbnail_take (thumbnail, &uploaded, &error);

    ck_assert_no_error (error);
    ck_assert_int_eq (picture->is_yuv, has_colour);
    for (gint top = 0; top < HEIGHT; top += SIDE) {
      for (gint left = 0; left < WIDTH; left += SIDE)
        assert_block (picture, frame, left, top);
    }
  }
}
END_TEST

int
main (void)
{
  TCase *cases = tcase_create ("thumbnail");

  tcase_add_loop_test (cases, blocks_have_their_mean_luma_and_their_centres_colour, 0, 2);
  return test_run ("thumbnail", cases);
}
