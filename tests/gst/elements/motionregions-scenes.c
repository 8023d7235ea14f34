/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What patchmatchflow and motionregions take for a moving thing, in drawn scenes at many rates. */
#include <math.h>

#include "ocl/base/geometry.h"
#include "tests/support/results.h"

#define WIDTH 320
#define HEIGHT 180
#define TEXTURE_SIDE 512

typedef struct
{
  gfloat time; /* seconds */
  gfloat pixels[HEIGHT][WIDTH];
  OclBounds thing; /* empty if nothing moves */
} Stage;

typedef struct
{
  gfloat x, y, width, height;
} Card;

typedef void (*SceneFunc) (Stage *stage);

typedef struct
{
  SceneFunc scene;
  guint rate;
  gfloat duration;
  const gchar *properties; /* of motionregions */
  guint repeats; /* how often each picture is shown; 0 for once */
  gboolean is_recoded; /* the repeats differ a little */
  gboolean lacks_timestamps;
  guint drops; /* frames that are lost after the flow, for each that is not */
  gfloat false_pan; /* pixels per second that the flow's camera claims, from half a second on */
} Take;

typedef struct
{
  gfloat first; /* the seconds until the first region; negative if there is none */
  gfloat right; /* the share of the frames since then whose only region fits the thing */
  gint ids;
  gfloat speed; /* of the last region to the right, in pixels per second */
} Outcome;

static gfloat
get_texture (gfloat x, gfloat y)
{
  static guint8 texture[TEXTURE_SIDE][TEXTURE_SIDE];

  if (texture[0][0] == 0) {
    GstVideoInfo info;

    gst_video_info_set_format (&info, GST_VIDEO_FORMAT_GRAY8, TEXTURE_SIDE, TEXTURE_SIDE);
    g_autoptr (GstBuffer) buffer = test_scene_new_frame (&info, 0);
    gst_buffer_extract (buffer, 0, texture, sizeof texture);
  }

  const guint left = (guint) (x + 2 * TEXTURE_SIDE), top = (guint) (y + 2 * TEXTURE_SIDE);
  const gfloat u = x + 2 * TEXTURE_SIDE - (gfloat) left, v = y + 2 * TEXTURE_SIDE - (gfloat) top;
  const guint8 *above = texture[top % TEXTURE_SIDE], *below = texture[(top + 1) % TEXTURE_SIDE];
  const guint a = left % TEXTURE_SIDE, b = (left + 1) % TEXTURE_SIDE;

  return ((gfloat) above[a] * (1 - u) + (gfloat) above[b] * u) * (1 - v) +
      ((gfloat) below[a] * (1 - u) + (gfloat) below[b] * u) * v;
}

/* The ground slides left by @pan pixels a second, and below the horizon by @slope more per row. */
static void
draw_ground (Stage *stage, gfloat pan, gfloat slope)
{
  for (gint y = 0; y < HEIGHT; y++) {
    const gfloat shift = stage->time * (pan + slope * (gfloat) MAX (y - HEIGHT / 2, 0));

    for (gint x = 0; x < WIDTH; x++)
      stage->pixels[y][x] = get_texture ((gfloat) x + shift, (gfloat) y);
  }
}

/* Its texture grows with it, and it is darker than the ground. */
static OclBounds
draw_card (Stage *stage, Card card, gfloat scale)
{
  const OclBounds box = { card.x, card.y, card.x + card.width, card.y + card.height };
  const OclBounds seen = ocl_bounds_intersect (box, (OclBounds){ 0, 0, WIDTH, HEIGHT });

  for (gint y = (gint) ceilf (seen.top); (gfloat) y < seen.bottom; y++) {
    for (gint x = (gint) ceilf (seen.left); (gfloat) x < seen.right; x++) {
      stage->pixels[y][x] = 0.6f *
          get_texture (((gfloat) x - box.left) / scale + 7, ((gfloat) y - box.top) / scale + 250);
    }
  }
  return seen;
}

static void
fill (Stage *stage, gint left, gint top, gint width, gint height, gfloat level)
{
  for (gint y = MAX (top, 0); y < MIN (top + height, HEIGHT); y++) {
    for (gint x = MAX (left, 0); x < MIN (left + width, WIDTH); x++)
      stage->pixels[y][x] = level;
  }
}

/* With the noise of a sensor. */
static GstBuffer *
shoot (const Stage *stage, guint32 seed)
{
  guint8 *pixels = g_malloc (sizeof stage->pixels / sizeof (gfloat));

  for (gint i = 0; i < WIDTH * HEIGHT; i++) {
    seed = seed * 1664525u + 1013904223u;
    pixels[i] = (guint8) (stage->pixels[i / WIDTH][i % WIDTH] + (gfloat) (seed >> 30));
  }
  return gst_buffer_new_wrapped (pixels, (gsize) WIDTH * HEIGHT);
}

static TestRig *
start (const gchar *description, guint rate)
{
  TestRig *rig = test_rig_new_started (description, GST_VIDEO_FORMAT_GRAY8, WIDTH, HEIGHT);

  rig->info.fps_n = (gint) rate;
  rig->info.fps_d = 1;
  gst_harness_set_src_caps (rig->harness, gst_video_info_to_caps (&rig->info));
  return rig;
}

static Outcome
play (Take take)
{
  const guint repeats = MAX (take.repeats, 1);
  g_autofree gchar *description = g_strconcat ("motionregions ", take.properties, NULL);
  g_autoptr (TestRig) flow = start ("patchmatchflow", take.rate);
  g_autoptr (TestRig) regions = start (description, take.rate);
  g_autofree Stage *stage = g_new0 (Stage, 1);
  Outcome outcome = { .first = -1 };
  guint counted = 0, right = 0;

  for (guint i = 0; (gfloat) i < take.duration * (gfloat) take.rate; i++) {
    if (i % repeats == 0) {
      stage->time = (gfloat) i / (gfloat) take.rate;
      take.scene (stage);
    }

    /* An encoder's second go differs clearly in places. */
    if (take.is_recoded && i % repeats == repeats - 1) {
      for (gint x = 0; x < WIDTH / 4; x++)
        stage->pixels[4][x] = MAX (stage->pixels[4][x] - 19, 0);
    }

    GstBuffer *frame = shoot (stage, (take.is_recoded ? i : i / repeats) * 7919);

    GST_BUFFER_PTS (frame) =
        take.lacks_timestamps ? GST_CLOCK_TIME_NONE : i * GST_SECOND / take.rate;

    g_autoptr (GstBuffer) buffer = gst_buffer_make_writable (test_rig_push (flow, frame));

    if (i % (take.drops + 1) != 0)
      continue;
    if (take.false_pan != 0 && stage->time > 0.5f)
      gst_buffer_get_ocl_vision_flow_meta (buffer)->camera[2] = take.false_pan / (gfloat) take.rate;
    buffer = test_rig_push (regions, g_steal_pointer (&buffer));

    g_autoptr (GPtrArray) objects = gst_buffer_list_ocl_vision_objects (buffer);

    for (guint k = 0; k < objects->len; k++) {
      const GstOclVisionObject *object = objects->pdata[k];
      const OclRect box = { object->x, object->y, object->w, object->h };

      outcome.first = outcome.first < 0 ? stage->time : outcome.first;
      outcome.ids = MAX (outcome.ids, object->id);
      outcome.speed = object->relative_velocity_x * (gfloat) take.rate / (gfloat) (take.drops + 1);
      right +=
          objects->len == 1 && ocl_bounds_get_iou (ocl_bounds_from_rect (box), stage->thing) > 0.5f;
    }
    counted += outcome.first >= 0;
  }
  outcome.right = (gfloat) right / (gfloat) MAX (counted, 1);
  return outcome;
}

/* One region must appear within @delay seconds, or else on the next picture, and stay right. */
#define check_found(delay, ...) check_outcome ((Take){ __VA_ARGS__ }, (delay), #__VA_ARGS__)

static Outcome
check_outcome (Take take, gfloat delay, const gchar *name)
{
  const Outcome outcome = play (take);

  fail_unless (outcome.first >= 0 &&
          outcome.first <= delay + (gfloat) MAX (take.repeats, 1) / (gfloat) take.rate &&
          outcome.right >= 0.85f && outcome.ids == 1,
      "%s at %u fps: %d ids from %.2f s on, %.0f%% right", name, take.rate, outcome.ids,
      outcome.first, 100 * outcome.right);
  return outcome;
}

#define check_nothing(...) fail_unless_equals_int (play ((Take){ __VA_ARGS__ }).ids, 0)

static void
creep (Stage *stage)
{
  draw_ground (stage, 0, 0);
  stage->thing = draw_card (stage, (Card){ 60 + 15 * stage->time, 50, 110, 70 }, 1);
}

static void
walk (Stage *stage)
{
  draw_ground (stage, 0, 0);
  stage->thing = draw_card (stage, (Card){ 20 + 50 * stage->time, 70, 28, 60 }, 1);
}

GST_START_TEST (the_frame_rate_does_not_matter)
{
  const guint rates[] = { 1, 2, 5, 15, 60 };

  for (guint i = 0; i < G_N_ELEMENTS (rates); i++) {
    const gfloat frames = 4.0f / (gfloat) rates[i];

    fail_unless_near (check_found (0.75f, creep, rates[i], 0.9f + frames).speed, 15, 3);
    fail_unless_near (
        check_found (rates[i] < 5 ? 1 : 0.4f, walk, rates[i], 0.5f + frames).speed, 50, 8);
  }
}
GST_END_TEST

/* The frames after the jolt change little beside it, and are no repeats. */
static void
jolt (Stage *stage)
{
  const gfloat shift = stage->time > 0.6f ? 20 : 0;

  draw_ground (stage, shift / MAX (stage->time, 0.1f), 0);
  stage->thing = draw_card (stage, (Card){ 60 + 50 * stage->time - shift, 70, 28, 60 }, 1);
}

GST_START_TEST (time_survives_repeats_drops_and_missing_timestamps)
{
  fail_unless_near (check_found (0.5f, walk, 30, 1.2f, .repeats = 3).speed, 50, 8);
  fail_unless_near (check_found (0.5f, walk, 30, 1, .repeats = 3, .is_recoded = TRUE).speed, 50, 8);
  fail_unless_near (check_found (1, walk, 20, 2.5f, .repeats = 10).speed, 50, 8);
  fail_unless_near (check_found (0.4f, walk, 30, 1, .drops = 2).speed, 50, 8);
  fail_unless_near (
      check_found (1, walk, 20, 2.5f, .repeats = 10, .is_recoded = TRUE).speed, 50, 8);
  check_found (0.4f, jolt, 25, 1.6f);
  check_found (1, creep, 1, 4, .lacks_timestamps = TRUE);
  check_found (0.75f, creep, 25, 1, .lacks_timestamps = TRUE);
}
GST_END_TEST

/* 1.75 m tall, from 5 m at 1.3 m/s, to a camera at the height of the chest. */
static void
approach (Stage *stage)
{
  const gfloat metre = 200 / (5 - 1.3f * stage->time);

  draw_ground (stage, 0, 0);
  stage->thing = draw_card (stage,
      (Card){ 160 - 0.3f * metre, 60 - 0.55f * metre, 0.6f * metre, 1.75f * metre }, metre / 40);
}

/* By more each second than flow follows. */
static void
grow (Stage *stage)
{
  const gfloat scale = powf (1.35f, stage->time);

  draw_ground (stage, 0, 0);
  stage->thing =
      draw_card (stage, (Card){ 160 - 15 * scale, 60 - 20 * scale, 30 * scale, 60 * scale }, scale);
}

GST_START_TEST (finds_who_walks_at_the_camera)
{
  check_found (1, grow, 1, 4);
  check_found (0.8f, approach, 5, 2.2f);
  check_found (0.8f, approach, 30, 1.8f);
}
GST_END_TEST

static void
sway (Stage *stage)
{
  draw_ground (stage, 0, 0);
  stage->thing = draw_card (stage, (Card){ 200 + 6 * sinf (4 * stage->time), 20, 70, 70 }, 1);
}

GST_START_TEST (what_sways_is_nothing)
{
  check_nothing (sway, 2, 6);
  check_nothing (sway, 8, 4);
  check_nothing (sway, 25, 2);
}
GST_END_TEST

GST_START_TEST (values_that_are_set_count_in_frames)
{
  check_nothing (creep, 30, 1, "min-speed=1");
  check_found (0.75f, creep, 10, 1, "min-speed=1");
  fail_unless_near (play ((Take){ sway, 8, 1, "confirm-frames=2" }).first, 0.25, 0.01);
  fail_unless_near (play ((Take){ walk, 5, 2, "confirm-frames=7" }).first, 1.4, 0.01);

  /* What is slower than a pixel a frame must still get somewhere. */
  check_nothing (sway, 30, 1.5f, "confirm-frames=3");
  check_found (0.75f, creep, 30, 1, "confirm-frames=3");
}
GST_END_TEST

static void
caption (Stage *stage)
{
  draw_ground (stage, 60, 0);
  for (gint i = 0; i < 9; i++) {
    fill (stage, 12 + 12 * i, 150, 10, 18, 0);
    fill (stage, 14 + 12 * i, 152 + 4 * ((i + (gint) stage->time) % 3), 6, 6, 250);
  }
}

static void
word (Stage *stage)
{
  draw_ground (stage, 60, 0);
  for (gint i = 0; i < 3; i++) {
    fill (stage, 140 + 14 * i, 100, 13, 14, 0);
    fill (stage, 142 + 14 * i, 102, 9, 10, 250);
  }
}

static void
followed (Stage *stage)
{
  draw_ground (stage, 60, 0);
  stage->thing = draw_card (stage, (Card){ 140, 50, 40, 80 }, 1);
}

static void
clock_ticks (Stage *stage)
{
  draw_ground (stage, 0, 0);
  fill (stage, 20, 20, 20, 28, 0);
  fill (stage, 24, 24 + 6 * ((gint) stage->time % 3), 12, 10, 250);
}

GST_START_TEST (a_caption_is_nothing_and_what_the_camera_follows_is_a_thing)
{
  check_nothing (caption, 15, 1.3f);
  check_nothing (word, 15, 0.8f);
  check_nothing (clock_ticks, 2, 5);
  fail_unless_near (check_found (0.3f, followed, 15, 0.8f).speed, 60, 5);
}
GST_END_TEST

/* Bright marks that fall at many speeds. Flow follows them where the ground is plain. */
static void
draw_weather (Stage *stage, gint count, gint width, gint height, gfloat speed)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (gint i = 0; i < count; i++) {
    const gfloat fall = speed * (gfloat) g_rand_double_range (random, 0.8, 1.2) * stage->time;
    const gint x = g_rand_int_range (random, 0, WIDTH), y = g_rand_int_range (random, 0, HEIGHT);

    fill (stage, x, (y + (gint) fall) % HEIGHT, width, height, 250);
  }
}

static void
snow (Stage *stage)
{
  draw_ground (stage, 0, 0);
  fill (stage, 0, 0, WIDTH, HEIGHT / 2, 90);
  draw_weather (stage, 150, 4, 4, 45);
}

static void
rain_on_a_walker (Stage *stage)
{
  walk (stage);
  fill (stage, 0, 0, WIDTH, 60, 90);
  draw_weather (stage, 150, 1, 14, 150);
}

/* They survive the removal of specks. */
static void
large_flakes (Stage *stage)
{
  draw_ground (stage, 0, 0);
  draw_weather (stage, 50, 10, 10, 60);
}

/* Flow and its camera follow it. */
static void
blizzard (Stage *stage)
{
  draw_ground (stage, 0, 0);
  draw_weather (stage, 700, 4, 4, 45);
}

static void
snow_on_a_walker (Stage *stage)
{
  walk (stage);
  draw_weather (stage, 250, 4, 4, 45);
}

GST_START_TEST (weather_is_nothing)
{
  check_nothing (snow, 15, 1.3f);
  check_nothing (blizzard, 15, 1.3f);
  check_nothing (large_flakes, 15, 1);
  check_found (0.6f, snow_on_a_walker, 15, 1.3f);
  check_found (0.4f, rain_on_a_walker, 15, 1.3f);
}
GST_END_TEST

static void
truck (Stage *stage)
{
  draw_ground (stage, 0, 0);
  stage->thing = draw_card (stage, (Card){ 150 * stage->time - 530, 0, 500, HEIGHT }, 1);
}

static void
plain_ground (Stage *stage)
{
  fill (stage, 0, 0, WIDTH, HEIGHT, 170);
  stage->thing = draw_card (stage, (Card){ 40 + 50 * stage->time, 30, 50, 120 }, 1);
}

static void
starts_to_pan (Stage *stage)
{
  stage->time = MAX (stage->time - 0.5f, 0);
  caption (stage);
}

GST_START_TEST (a_still_camera_stays_still_until_it_moves)
{
  fail_unless_near (check_found (0.6f, truck, 10, 3.2f).speed, 150, 5);
  fail_unless_near (check_found (0.6f, truck, 10, 3.2f, .false_pan = 150).speed, 150, 5);
  check_found (0.4f, plain_ground, 15, 1);
  check_nothing (starts_to_pan, 15, 1.5f);
}
GST_END_TEST

/* The camera travels sideways over a ground with two posts, one of which reaches out of view. */
static void
posts (Stage *stage)
{
  draw_ground (stage, 15, 0.8f);
  draw_card (stage, (Card){ 190 - (15 + 0.8f * 40) * stage->time, 60, 24, 70 }, 1);
  draw_card (stage, (Card){ 290 - (15 + 0.8f * 110) * stage->time, -10, 36, 210 }, 1);
}

static void
runner_among_posts (Stage *stage)
{
  posts (stage);
  stage->thing = draw_card (stage, (Card){ 50 + 15 * stage->time, 80, 32, 64 }, 1);
}

/* The camera drives at a still horizon, between walls whose texture streams outwards. */
static void
drive (Stage *stage)
{
  draw_ground (stage, 0, 0);
  for (gint y = 0; y < HEIGHT; y++) {
    for (gint x = 0; x < WIDTH; x++) {
      const gfloat across = (gfloat) x - WIDTH / 2.0f, down = (gfloat) y - HEIGHT / 2.0f;
      const gfloat depth = 100 / MAX (fabsf (across), 1);

      if (depth < 2.5f && down > -0.2f * fabsf (across))
        stage->pixels[y][x] = get_texture (70 * (depth + 0.3f * stage->time), down * depth);
    }
  }
}

GST_START_TEST (parallax_is_nothing)
{
  check_nothing (posts, 15, 1.5f);
  check_nothing (drive, 15, 1.3f);
  check_found (0.4f, runner_among_posts, 15, 1);
}
GST_END_TEST

TEST_GST_MAIN (motionregions_scenes, the_frame_rate_does_not_matter,
    time_survives_repeats_drops_and_missing_timestamps, finds_who_walks_at_the_camera,
    what_sways_is_nothing, values_that_are_set_count_in_frames,
    a_caption_is_nothing_and_what_the_camera_follows_is_a_thing, weather_is_nothing,
    a_still_camera_stays_still_until_it_moves, parallax_is_nothing)
