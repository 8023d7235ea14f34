/* motion.cl with a row per work-item. */
#define WHOLE_ROWS
#include "kernels/flow/motion.cl"
