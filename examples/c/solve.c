// Solves two systems from C, and shows what a mistake reports.
#include <math.h>
#include <myriad/myriad.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void require(int status) {
  if (status == MYRIAD_SUCCESS) return;
  puts(myriad_last_error());
  exit(EXIT_FAILURE);
}

int main() {
  const double matrices[] = {2, 1, 1, 3, 0, 4, 1, 1};
  double sides[] = {4, 7, 16, 7};

  myriad_context* context = nullptr;
  myriad_batch* a = nullptr;
  myriad_batch* b = nullptr;
  myriad_batch* info = nullptr;
  require(myriad_context_create(&context, MYRIAD_AUTOMATIC));
  require(myriad_batch_create(&a, context, MYRIAD_DOUBLE, /*count=*/2, /*rows=*/2, /*cols=*/2));
  require(myriad_batch_create(&b, context, MYRIAD_DOUBLE, 2, 2, 1));
  require(myriad_batch_create(&info, context, MYRIAD_INT, 2, 1, 1));

  require(myriad_upload(a, MYRIAD_DOUBLE, MYRIAD_ROW_MAJOR, matrices, 8));
  require(myriad_upload(b, MYRIAD_DOUBLE, MYRIAD_ROW_MAJOR, sides, 4));
  require(myriad_solve(a, b, b, info));
  require(myriad_check(info));
  require(myriad_download(b, MYRIAD_DOUBLE, MYRIAD_ROW_MAJOR, sides, 4));

  printf("x: (%g, %g) and (%g, %g)\n", sides[0], sides[1], sides[2], sides[3]);
  bool right = true;
  for (int i = 0; i < 4; ++i) right &= fabs(sides[i] - (i + 1)) < 1e-14;

  right &= myriad_inverse(b, b, info) == MYRIAD_INVALID_ARGUMENT;
  puts(myriad_last_error());
  right &= strstr(myriad_last_error(), "a is 2 x 1, expected a square matrix") != nullptr;

  myriad_batch_destroy(a);
  myriad_batch_destroy(b);
  myriad_batch_destroy(info);
  myriad_context_destroy(context);
  if (!right) return EXIT_FAILURE;
}
