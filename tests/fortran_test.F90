! The Fortran module. The argument is "host", "gpu", or "stop" for a failure that nobody asked to hear of.
module fortran_tests
  use, intrinsic :: iso_c_binding, only: c_null_ptr
  use, intrinsic :: iso_fortran_env, only: int64, real32, real64
  use myriad
  implicit none

  ! Its determinant is -6, and it takes (1, 2, 3) to (7, 3, 8).
  real(real64), parameter :: small(3, 3) = reshape([0, 1, 2, 2, 1, 0, 1, 0, 2], [3, 3])
  real(real64), parameter :: small_inverse(*) = [2, -2, -2, -4, -2, 4, -1, 1, -2] / (-6.0_real64)
  real(real64), parameter :: side(3, 1) = reshape([7, 3, 8], [3, 1]), solution(*) = [1, 2, 3]
  integer, parameter :: copies = 2

  type :: pair
    type(myriad_batch) :: first, second
  end type

  type(myriad_context) :: context
  integer :: checks = 0, failures = 0, stat
  character(200) :: message

#define CHECK(condition) call check(condition, __LINE__)
#define REFUSED(words) call check(stat == myriad_invalid_argument .and. index(message, words) > 0, __LINE__)

contains

  subroutine check(holds, line)
    logical, intent(in) :: holds
    integer, intent(in) :: line
    checks = checks + 1
    if (.not. holds) then
      failures = failures + 1
      print '(a, i0, 2a)', 'failed at line ', line, '; the last message was ', trim(message)
    end if
  end subroutine

  !> A batch of copies of one matrix.
  subroutine make(batch, type, matrix)
    type(myriad_batch), intent(inout) :: batch
    integer, intent(in) :: type
    real(real64), intent(in) :: matrix(:, :)
    associate (values => spread(matrix, 3, copies))
      if (type == myriad_float) call batch%upload(real(values, real32), context)
      if (type == myriad_double) call batch%upload(values, context)
      if (type == myriad_complex_float) call batch%upload(cmplx(values, kind=real32), context)
      if (type == myriad_complex_double) call batch%upload(cmplx(values, kind=real64), context)
    end associate
  end subroutine

  !> Whether each matrix has these elements, to a few roundings.
  logical function holds(batch, expected)
    type(myriad_batch), intent(in) :: batch
    real(real64), intent(in) :: expected(:)
    real(real32), allocatable :: s(:, :, :)
    real(real64), allocatable :: d(:, :, :)
    complex(real32), allocatable :: c(:, :, :)
    complex(real64), allocatable :: z(:, :, :)
    real(real64) :: tolerance
    allocate (s(batch%rows(), batch%cols(), batch%count()), source=0.0)
    allocate (d, source=real(s, real64))
    allocate (c, source=cmplx(s))
    allocate (z, source=cmplx(s, kind=real64))
    if (batch%element_type() == myriad_float) call batch%download(s)
    if (batch%element_type() == myriad_double) call batch%download(d)
    if (batch%element_type() == myriad_complex_float) call batch%download(c)
    if (batch%element_type() == myriad_complex_double) call batch%download(z)
    tolerance = 15 * epsilon(d)
    if (any(batch%element_type() == [myriad_float, myriad_complex_float])) tolerance = 15 * epsilon(s)
    holds = size(s) == size(expected) * batch%count() .and. size(s) > 0
    if (holds) holds = all(abs(s + d + c + z - reshape(expected, shape(s), expected)) <= tolerance * norm2(expected))
  end function

  subroutine test_lu(type)
    integer, intent(in) :: type
    type(myriad_batch) :: a, lu, b, pivots, info, x(3), inverse(4), det(4), sign(4), log_abs(4)
    integer :: swaps(3, copies), i
    call make(a, type, small)
    call make(b, type, side)
    lu = a
    call myriad_getrf(lu, pivots, info)
    call pivots%download(swaps)
    CHECK(all(swaps == 3))
    call myriad_getri(lu, pivots, inverse(1), info)
    call myriad_inverse(a, inverse(2), info)
    call myriad_inverse(a, inverse(3), info, det(1))
    call myriad_inverse(a, inverse(4), info, sign=sign(1), log_abs=log_abs(1))
    call myriad_solve(a, b, x(1), info)
    call myriad_solve(a, b, x(2), info, det(2))
    call myriad_solve(a, b, x(3), info, sign=sign(2), log_abs=log_abs(2))
    call myriad_det(a, det(3))
    call myriad_det_from_lu(lu, pivots, det(4))
    call myriad_slogdet(a, sign(3), log_abs(3))
    call myriad_slogdet_from_lu(lu, pivots, sign(4), log_abs(4))
    call myriad_getrs(myriad_none, lu, pivots, b)
    call myriad_check(info)
    CHECK(holds(b, solution))
    CHECK(holds(a, [small]))
    CHECK(all([(holds(x(i), solution), i = 1, 3)]))
    do i = 1, 4
      CHECK(holds(inverse(i), small_inverse))
      CHECK(holds(det(i), [-6d0]))
      CHECK(holds(sign(i), [-1d0]))
      CHECK(holds(log_abs(i), [log(6d0)]))
    end do
  end subroutine

  subroutine test_cholesky(type)
    integer, intent(in) :: type
    type(myriad_batch) :: a, b, x, info, log_det
    call make(a, type, reshape([4d0, 2d0, -9d0, 10d0], [2, 2]))
    call make(b, type, reshape([8d0, 22d0], [2, 1]))
    call myriad_solve_positive_definite(myriad_lower, a, b, x, info)
    CHECK(holds(x, solution(:2)))
    call myriad_potrf(myriad_lower, a, info)
    CHECK(holds(a, [2d0, 1d0, -9d0, 3d0]))
    call myriad_logdet_from_cholesky(a, log_det)
    CHECK(holds(log_det, [log(36d0)]))
    call myriad_potrs(myriad_lower, a, b)
    CHECK(holds(b, solution(:2)))
    call myriad_potri(myriad_lower, a, info)
    CHECK(holds(a, [10 / 36d0, -2 / 36d0, -9d0, 4 / 36d0]))
  end subroutine

  subroutine test_products(type)
    integer, intent(in) :: type
    type(myriad_batch) :: a, c, x, y
    call make(a, type, small)
    call make(x, type, reshape(solution, [3, 1]))
    c = a
    y = x
    call myriad_gemm(myriad_transpose, myriad_none, 1.0, a, a, -2, c)
    CHECK(holds(c, [matmul(transpose(small), small) - 2 * small]))
    call myriad_gemv(myriad_none, 0.5d0, a, x, 1_int64, y)
    CHECK(holds(y, [side] / 2 + solution))
    call myriad_gemv(myriad_none, (0.0, 1.0), a, x, 0, y, stat, message)
    if (type == myriad_float .or. type == myriad_double) then
      REFUSED('alpha is complex, but the matrices are real')
    else
      call myriad_gemv(myriad_none, 0, a, x, (0d0, 1d0), y)
      CHECK(holds(y, -[side]))
    end if
  end subroutine

  subroutine test_shapes()
    type(myriad_batch) :: a, part, view, info, det
    real(real64) :: walkers(3, 3, 2, 3), dets(2, 3), corners(2, 2)
    integer(int64) :: failed, first
    walkers = reshape([small], shape(walkers), [small])
    walkers(:, 2, 1, 3) = 0
    call a%upload(walkers, context)
    CHECK(all([int(a%count()), a%rows(), a%cols(), a%element_type()] == [6, 3, 3, myriad_double]))
    call view%wrap(context, myriad_double, 2, 2, 1, a%address(), ld=3)
    call view%download(corners)
    CHECK(all(abs(corners - small(:2, :2)) <= 0))

    call myriad_inverse(a, part, info, det)
    call det%download(dets)
    CHECK(all(abs([dets] - [-6, -6, -6, -6, 0, -6]) < 1e-14))
    call myriad_count_failures(info, failed, first)
    CHECK(failed == 1 .and. first == 5)
    call myriad_check(info, stat, message)
    CHECK(stat == myriad_singular_matrix .and. index(message, 'the first is matrix 5') > 0)

    call a%upload(walkers(:, :, 2, :), context)
    call part%slice(a, 3, 3)
    call part%set_identity()
    call a%download(walkers(:, :, 1, :))
    call a%free()
    CHECK(all(abs(sum(sum(walkers(:, :, 1, :), 1), 1) - [9, 9, 3]) <= 0) .and. .not. a%is_created())
    CHECK(holds(part, [1d0, 0d0, 0d0, 0d0, 1d0, 0d0, 0d0, 0d0, 1d0]))
  end subroutine

  function made_pair() result(made)
    type(pair) :: made
    call make(made%first, myriad_double, small)
    call make(made%second, myriad_float, side)
  end function

  logical function is_whole(it)
    type(pair), intent(in) :: it
    is_whole = holds(it%first, [small])
    if (is_whole) is_whole = holds(it%second, [side])
  end function

  subroutine test_assignment()
    type(myriad_batch) :: a, b, never, several(2)
    type(pair) :: one, other, fixed(2)
    type(pair), allocatable :: grown(:), moved(:)
    type(myriad_context) :: same
    call make(a, myriad_double, small)
    b = a
    call a%set_identity()
    CHECK(holds(b, [small]))
    several = b
    several(2) = several(b%count())  ! itself
    b = never
    CHECK(holds(several(2), [small]))
    CHECK(.not. b%is_created())

    one = made_pair()
    other = one
    call one%first%set_identity()
    call one%second%free()
    CHECK(is_whole(other))
    fixed(2) = other
    fixed(1) = fixed(2)
    allocate (grown(2))
    grown(2) = fixed(1)
    call move_alloc(grown, moved)
    CHECK(is_whole(moved(2)))
    deallocate (moved)
    CHECK(is_whole(fixed(1)))
    CHECK(is_whole(fixed(2)))

    ! This copies bits, and no assignment hears of it.
    allocate (grown, source=fixed)
    call grown(1)%first%set_identity(stat, message)
    REFUSED('was copied without its assignment')
    deallocate (grown)
    CHECK(is_whole(fixed(1)))

    same = context
    call a%create(same, myriad_double, 1, 2, 1)
    call same%free()
    call context%synchronize()
    CHECK(holds(a, [0d0, 0d0]))
  end subroutine

  !> A bitwise copy does not keep its matrices alive, so it shows when they go.
  subroutine test_finalisation()
    type(myriad_batch), allocatable :: owner
    type(myriad_batch), allocatable :: copy
    allocate (owner)
    call make(owner, myriad_double, small)
    allocate (copy, source=owner)
    deallocate (owner)
    call copy%set_identity(stat, message)
    REFUSED('has lost its matrices')
  end subroutine

  subroutine test_mistakes()
    type(myriad_batch) :: a, b, never, info
    type(myriad_context) :: nowhere
    real(real32) :: singles(3, 3, copies)
    real(real64) :: turned(3, copies, 3), few(3, 3)
    call make(a, myriad_double, small)
    call make(b, myriad_float, side)
    call myriad_inverse(never, a, info, stat=stat, errmsg=message)
    REFUSED('inverse: a has not been created')
    call myriad_solve(a, b, b, info, stat=stat, errmsg=message)
    REFUSED('holds float, expected double')
    call myriad_inverse(b, b, info, stat=stat, errmsg=message)
    REFUSED('a is 3 x 1, expected a square matrix')
    call myriad_inverse(a, a, info, sign=never, stat=stat, errmsg=message)
    REFUSED('give det, or else sign and log_abs')
    call myriad_potrf(myriad_transpose, a, info, stat, message)
    REFUSED('32 is no myriad_triangle')
    call myriad_gemm(myriad_none, myriad_none, 'one', a, a, 0, never, stat, message)
    REFUSED('gemm: alpha is not a number')
    call a%download(singles, stat, message)
    REFUSED('values holds float, expected double')
    call a%download(turned, stat, message)
    REFUSED('matrices are 3 x 2, expected 3 x 3')
    call a%download(few, stat, message)
    REFUSED('has 9 elements, expected 18')
    call b%slice(a, 0, 1, stat, message)
    REFUSED('matrices 0 to 1 do not lie within 1 to 2')
    call a%create(nowhere, myriad_double, 1, 1, 1, stat, message)
    REFUSED('the context has not been created')
    call a%wrap(context, myriad_double, 1, 1, 1, c_null_ptr, stat=stat, errmsg=message)
    REFUSED('is null')
    call a%create(context, myriad_double, 20000, 20000, 2000000, stat, message)
    CHECK(stat == myriad_out_of_memory)
    CHECK(holds(a, [small]))
  end subroutine
end module

program fortran_test
  use fortran_tests
  implicit none
  type(myriad_batch) :: never, inverse, info
  character(4) :: mode
  integer :: type

  call get_command_argument(1, mode)
  if (mode == 'stop') call myriad_inverse(never, inverse, info)
  call context%create(merge(0, myriad_host, mode == 'gpu'), stat=stat, errmsg=message)
  if (stat /= 0) error stop 'The GPU tests did not run: ' // trim(message)

  do type = myriad_float, myriad_complex_double
    call test_lu(type)
    call test_cholesky(type)
    call test_products(type)
  end do
  call test_shapes()
  call test_assignment()
  call test_finalisation()
  call test_mistakes()
  print '(i0, a, i0, a)', failures, ' of ', checks, ' checks failed'
  if (failures > 0) error stop 1
end program
