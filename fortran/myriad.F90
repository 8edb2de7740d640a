! myriad's Fortran module, on its C interface. docs/fortran.md is its manual.
!
! A call that fails sets stat and errmsg as ALLOCATE does, and without stat stops the program.

! Before version 13, gfortran finalises the temporary in which it assigns a component, unless the target is intent(out).
#if defined(__GFORTRAN__) && __GNUC__ < 13
#define TARGET_INTENT out
#define TARGET_IS_FINALISED .true._c_bool
#else
#define TARGET_INTENT inout
#define TARGET_IS_FINALISED .false._c_bool
#endif

module myriad
  use, intrinsic :: iso_c_binding
  use myriad_bindings
  implicit none
  private
  public :: myriad_context, myriad_batch, myriad_swap, myriad_copy, myriad_count_failures, myriad_check
  public :: myriad_getrf, myriad_getrs, myriad_getri, myriad_det_from_lu, myriad_slogdet_from_lu
  public :: myriad_det, myriad_slogdet, myriad_inverse, myriad_solve, myriad_gemm, myriad_gemv
  public :: myriad_potrf, myriad_potrs, myriad_potri, myriad_logdet_from_cholesky, myriad_solve_positive_definite

  integer, parameter, public :: myriad_success = 0, myriad_invalid_argument = 1, myriad_no_device = 2, &
                                myriad_out_of_memory = 3, myriad_backend_error = 4, myriad_singular_matrix = 5
  integer, parameter, public :: myriad_float = 11, myriad_double = 12, myriad_complex_float = 13, &
                                myriad_complex_double = 14, myriad_int = 15
  integer, parameter, public :: myriad_none = 31, myriad_transpose = 32, myriad_adjoint = 33
  integer, parameter, public :: myriad_lower = 41, myriad_upper = 42
  integer, parameter, public :: myriad_host = -1, myriad_automatic = -2
  integer(c_int), parameter :: column_major = 21

  !> Matrices of one shape and type. Assignment copies them.
  type :: myriad_batch
    private
    !> The library knows a batch by this number, and by the address that the number is kept at.
    integer(long) :: ticket = 0
  contains
    procedure :: create, wrap, slice, set_identity, is_created, element_type, rows, cols, address
    procedure :: count => matrix_count, free => free_batch
    generic :: upload => upload_s, upload_d, upload_c, upload_z, upload_i
    generic :: download => download_s, download_d, download_c, download_z, download_i
    generic :: assignment(=) => assign
    procedure, private :: upload_s, upload_d, upload_c, upload_z, upload_i, assign
    procedure, private :: download_s, download_d, download_c, download_z, download_i
    final :: finalise
  end type

  !> A GPU and a stream, or the host. Its batches keep it alive.
  type :: myriad_context
    private
    !> That of an empty batch, which holds the context.
    integer(long) :: ticket = 0
  contains
    procedure :: create => create_context, free => free_context, synchronize, device
    generic :: assignment(=) => assign_context
    procedure, private :: assign_context
    final :: finalise_context
  end type

  type :: description
    integer(c_int) :: type = 0
    integer(long) :: count = 0, rows = 0, cols = 0
    type(c_ptr) :: address = c_null_ptr
  end type

  !> An array on the host.
  type :: host_array
    integer :: type
    type(c_ptr) :: address
    integer(long), allocatable :: extents(:)
  end type

contains

  ! Linear algebra. An output that has not been created gets the shape that it needs.

  subroutine myriad_getrf(a, pivots, info, stat, errmsg)
    type(myriad_batch), intent(inout) :: a, pivots, info
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_getrf(h(a), output(pivots, a, 'p'), output(info, a, 'i')), stat, errmsg)
  end subroutine

  subroutine myriad_getrs(op, lu, pivots, b, stat, errmsg)
    integer, intent(in) :: op
    type(myriad_batch), intent(in) :: lu, pivots
    type(myriad_batch), intent(inout) :: b
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_getrs(int(op, c_int), h(lu), h(pivots), h(b)), stat, errmsg)
  end subroutine

  subroutine myriad_getri(lu, pivots, inverse, info, stat, errmsg)
    type(myriad_batch), intent(in) :: lu, pivots
    type(myriad_batch), intent(inout) :: inverse, info
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_getri(h(lu), h(pivots), output(inverse, lu, 'm'), output(info, lu, 'i')), stat, errmsg)
  end subroutine

  subroutine myriad_det_from_lu(lu, pivots, det, stat, errmsg)
    type(myriad_batch), intent(in) :: lu, pivots
    type(myriad_batch), intent(inout) :: det
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_det_from_lu(h(lu), h(pivots), output(det, lu, 'e')), stat, errmsg)
  end subroutine

  subroutine myriad_slogdet_from_lu(lu, pivots, sign, log_abs, stat, errmsg)
    type(myriad_batch), intent(in) :: lu, pivots
    type(myriad_batch), intent(inout) :: sign, log_abs
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_slogdet_from_lu(h(lu), h(pivots), output(sign, lu, 'e'), output(log_abs, lu, 'r')), stat, errmsg)
  end subroutine

  subroutine myriad_det(a, det, stat, errmsg)
    type(myriad_batch), intent(in) :: a
    type(myriad_batch), intent(inout) :: det
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_det(h(a), output(det, a, 'e')), stat, errmsg)
  end subroutine

  subroutine myriad_slogdet(a, sign, log_abs, stat, errmsg)
    type(myriad_batch), intent(in) :: a
    type(myriad_batch), intent(inout) :: sign, log_abs
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_slogdet(h(a), output(sign, a, 'e'), output(log_abs, a, 'r')), stat, errmsg)
  end subroutine

  subroutine myriad_inverse(a, inverse, info, det, sign, log_abs, stat, errmsg)
    type(myriad_batch), intent(in) :: a
    type(myriad_batch), intent(inout) :: inverse, info
    type(myriad_batch), intent(inout), optional :: det, sign, log_abs
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: result, infos
    if (refuses_determinants('inverse', det, sign, log_abs, stat, errmsg)) return
    result = output(inverse, a, 'm')
    infos = output(info, inverse, 'i')
    if (present(det)) then
      call finish(c_inverse_and_det(h(a), result, infos, output(det, inverse, 'e')), stat, errmsg)
    else if (present(sign)) then
      call finish(c_inverse_and_slogdet(h(a), result, infos, output(sign, inverse, 'e'), &
                  output(log_abs, inverse, 'r')), stat, errmsg)
    else
      call finish(c_inverse(h(a), result, infos), stat, errmsg)
    end if
  end subroutine

  subroutine myriad_solve(a, b, x, info, det, sign, log_abs, stat, errmsg)
    type(myriad_batch), intent(in) :: a, b
    type(myriad_batch), intent(inout) :: x, info
    type(myriad_batch), intent(inout), optional :: det, sign, log_abs
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: result, infos
    if (refuses_determinants('solve', det, sign, log_abs, stat, errmsg)) return
    result = output(x, b, 'm')
    infos = output(info, x, 'i')
    if (present(det)) then
      call finish(c_solve_and_det(h(a), h(b), result, infos, output(det, x, 'e')), stat, errmsg)
    else if (present(sign)) then
      call finish(c_solve_and_slogdet(h(a), h(b), result, infos, output(sign, x, 'e'), output(log_abs, x, 'r')), &
                  stat, errmsg)
    else
      call finish(c_solve(h(a), h(b), result, infos), stat, errmsg)
    end if
  end subroutine

  subroutine myriad_potrf(triangle, a, info, stat, errmsg)
    integer, intent(in) :: triangle
    type(myriad_batch), intent(inout) :: a, info
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_potrf(int(triangle, c_int), h(a), output(info, a, 'i')), stat, errmsg)
  end subroutine

  subroutine myriad_potrs(triangle, factor, b, stat, errmsg)
    integer, intent(in) :: triangle
    type(myriad_batch), intent(in) :: factor
    type(myriad_batch), intent(inout) :: b
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_potrs(int(triangle, c_int), h(factor), h(b)), stat, errmsg)
  end subroutine

  subroutine myriad_potri(triangle, factor, info, stat, errmsg)
    integer, intent(in) :: triangle
    type(myriad_batch), intent(inout) :: factor, info
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_potri(int(triangle, c_int), h(factor), output(info, factor, 'i')), stat, errmsg)
  end subroutine

  subroutine myriad_logdet_from_cholesky(factor, log_det, stat, errmsg)
    type(myriad_batch), intent(in) :: factor
    type(myriad_batch), intent(inout) :: log_det
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_logdet_from_cholesky(h(factor), output(log_det, factor, 'r')), stat, errmsg)
  end subroutine

  subroutine myriad_solve_positive_definite(triangle, a, b, x, info, stat, errmsg)
    integer, intent(in) :: triangle
    type(myriad_batch), intent(in) :: a, b
    type(myriad_batch), intent(inout) :: x, info
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_solve_positive_definite(int(triangle, c_int), h(a), h(b), output(x, b, 'm'), &
                output(info, b, 'i')), stat, errmsg)
  end subroutine

  subroutine myriad_gemm(op_a, op_b, alpha, a, b, beta, c, stat, errmsg)
    integer, intent(in) :: op_a, op_b
    class(*), intent(in) :: alpha, beta
    type(myriad_batch), intent(in) :: a, b
    type(myriad_batch), intent(inout) :: c
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(c_double) :: alphas(2), betas(2)
    if (refuses_scalar('gemm: alpha', alpha, a, alphas, stat, errmsg)) return
    if (refuses_scalar('gemm: beta', beta, a, betas, stat, errmsg)) return
    call finish(c_gemm(int(op_a, c_int), int(op_b, c_int), alphas, h(a), h(b), betas, h(c)), stat, errmsg)
  end subroutine

  subroutine myriad_gemv(op, alpha, a, x, beta, y, stat, errmsg)
    integer, intent(in) :: op
    class(*), intent(in) :: alpha, beta
    type(myriad_batch), intent(in) :: a, x
    type(myriad_batch), intent(inout) :: y
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(c_double) :: alphas(2), betas(2)
    if (refuses_scalar('gemv: alpha', alpha, a, alphas, stat, errmsg)) return
    if (refuses_scalar('gemv: beta', beta, a, betas, stat, errmsg)) return
    call finish(c_gemv(int(op, c_int), alphas, h(a), h(x), betas, h(y)), stat, errmsg)
  end subroutine

  !> Into the memory that `to` has, where assignment would give it new memory.
  subroutine myriad_copy(from, to, stat, errmsg)
    type(myriad_batch), intent(in) :: from
    type(myriad_batch), intent(inout) :: to
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_copy(h(from), output(to, from, 'm')), stat, errmsg)
  end subroutine

  subroutine myriad_swap(a, b, stat, errmsg)
    type(myriad_batch), intent(inout) :: a, b
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_fortran_swap(h(a), h(b)), stat, errmsg)
  end subroutine

  !> Waits. `first` is 0 if no matrix failed.
  subroutine myriad_count_failures(info, count, first, stat, errmsg)
    type(myriad_batch), intent(in) :: info
    integer(long), intent(out) :: count, first
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_count_failures(h(info), count, first), stat, errmsg)
    first = first + 1
  end subroutine

  !> Waits, and fails if any matrix did.
  subroutine myriad_check(info, stat, errmsg)
    type(myriad_batch), intent(in) :: info
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(long) :: count, first
    if (failed(c_count_failures(h(info), count, first), stat, errmsg)) return
    if (count == 0) return
    call fail(myriad_singular_matrix, 'myriad: ' // text(count) // ' of the matrices are singular or not positive ' // &
              'definite; the first is matrix ' // text(first + 1), stat, errmsg)
  end subroutine

  ! Batches. A variable that had matrices keeps them if a call fails.

  !> Zero-filled.
  subroutine create(self, context, type, rows, cols, count, stat, errmsg)
    class(myriad_batch), intent(inout) :: self
    type(myriad_context), intent(in) :: context
    integer, intent(in) :: type, rows, cols, count
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: made
    if (made_zeros(made, context, type, int([rows, cols, count], long), stat, errmsg)) call keep(self%ticket, made)
  end subroutine

  !> A view of the caller's memory, packed unless `ld` or `stride` says otherwise.
  subroutine wrap(self, context, type, rows, cols, count, address, ld, stride, stat, errmsg)
    class(myriad_batch), intent(inout) :: self
    type(myriad_context), intent(in) :: context
    integer, intent(in) :: type, rows, cols, count
    type(c_ptr), intent(in) :: address
    integer, intent(in), optional :: ld, stride
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: made, on
    integer(long) :: steps(2)
    steps(1) = rows
    if (present(ld)) steps(1) = ld
    steps(2) = steps(1) * cols
    if (present(stride)) steps(2) = stride
    if (failed(found_context(context%ticket, on), stat, errmsg)) return
    if (failed(c_batch_wrap(made, on, int(type, c_int), column_major, int(count, long), int(rows, long), &
                            int(cols, long), address, steps(1), steps(2)), stat, errmsg)) return
    call keep(self%ticket, made)
  end subroutine

  !> A view of the matrices `first` to `last` of another batch. It keeps their memory alive.
  subroutine slice(self, whole, first, last, stat, errmsg)
    class(myriad_batch), intent(inout) :: self
    type(myriad_batch), intent(in) :: whole
    integer, intent(in) :: first, last
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: made
    type(description) :: is
    if (failed(describe(whole, is), stat, errmsg)) return
    if (first < 1 .or. last > is%count .or. last < first - 1) then
      call fail(myriad_invalid_argument, 'myriad: slice: matrices ' // text(int(first, long)) // ' to ' // &
                text(int(last, long)) // ' do not lie within 1 to ' // text(is%count), stat, errmsg)
    else if (.not. failed(c_batch_slice(made, h(whole), first - 1_long, last - first + 1_long), stat, errmsg)) then
      call keep(self%ticket, made)
    end if
  end subroutine

  subroutine set_identity(self, stat, errmsg)
    class(myriad_batch), intent(inout) :: self
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(c_set_identity(h(self)), stat, errmsg)
  end subroutine

  impure elemental subroutine assign(to, from)
    class(myriad_batch), intent(TARGET_INTENT) :: to
    type(myriad_batch), intent(in) :: from
    call finish(assigned(to%ticket, from%ticket, .not. TARGET_IS_FINALISED))
  end subroutine

  impure elemental subroutine free_batch(self)
    class(myriad_batch), intent(inout) :: self
    call release(self%ticket, .false._c_bool)
  end subroutine

  impure elemental subroutine finalise(self)
    type(myriad_batch), intent(inout) :: self
    call release(self%ticket, TARGET_IS_FINALISED)
  end subroutine

  elemental logical function is_created(self)
    class(myriad_batch), intent(in) :: self
    is_created = self%ticket /= 0
  end function

  integer function element_type(self)
    class(myriad_batch), intent(in) :: self
    type(description) :: is
    if (self%ticket /= 0) call finish(describe(self, is))
    element_type = int(is%type)
  end function

  integer function rows(self)
    class(myriad_batch), intent(in) :: self
    type(description) :: is
    if (self%ticket /= 0) call finish(describe(self, is))
    rows = int(is%rows)
  end function

  integer function cols(self)
    class(myriad_batch), intent(in) :: self
    type(description) :: is
    if (self%ticket /= 0) call finish(describe(self, is))
    cols = int(is%cols)
  end function

  integer(long) function matrix_count(self)
    class(myriad_batch), intent(in) :: self
    type(description) :: is
    if (self%ticket /= 0) call finish(describe(self, is))
    matrix_count = is%count
  end function

  type(c_ptr) function address(self)
    class(myriad_batch), intent(in) :: self
    type(description) :: is
    if (self%ticket /= 0) call finish(describe(self, is))
    address = is%address
  end function

  ! Transfers, which wait. Given a context, an upload creates the batch with the type and the shape of the array.

  subroutine upload_s(self, values, context, stat, errmsg)
    class(myriad_batch), intent(inout) :: self
    real(c_float), intent(in), contiguous, target :: values(..)
    type(myriad_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call upload(self, on_host(myriad_float, values, shape(values, long)), context, stat, errmsg)
  end subroutine

  subroutine upload_d(self, values, context, stat, errmsg)
    class(myriad_batch), intent(inout) :: self
    real(c_double), intent(in), contiguous, target :: values(..)
    type(myriad_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call upload(self, on_host(myriad_double, values, shape(values, long)), context, stat, errmsg)
  end subroutine

  subroutine upload_c(self, values, context, stat, errmsg)
    class(myriad_batch), intent(inout) :: self
    complex(c_float_complex), intent(in), contiguous, target :: values(..)
    type(myriad_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call upload(self, on_host(myriad_complex_float, values, shape(values, long)), context, stat, errmsg)
  end subroutine

  subroutine upload_z(self, values, context, stat, errmsg)
    class(myriad_batch), intent(inout) :: self
    complex(c_double_complex), intent(in), contiguous, target :: values(..)
    type(myriad_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call upload(self, on_host(myriad_complex_double, values, shape(values, long)), context, stat, errmsg)
  end subroutine

  subroutine upload_i(self, values, context, stat, errmsg)
    class(myriad_batch), intent(inout) :: self
    integer(c_int), intent(in), contiguous, target :: values(..)
    type(myriad_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call upload(self, on_host(myriad_int, values, shape(values, long)), context, stat, errmsg)
  end subroutine

  subroutine download_s(self, values, stat, errmsg)
    class(myriad_batch), intent(in) :: self
    real(c_float), intent(inout), contiguous, target :: values(..)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call move(c_download, 'download', self, on_host(myriad_float, values, shape(values, long)), stat, errmsg)
  end subroutine

  subroutine download_d(self, values, stat, errmsg)
    class(myriad_batch), intent(in) :: self
    real(c_double), intent(inout), contiguous, target :: values(..)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call move(c_download, 'download', self, on_host(myriad_double, values, shape(values, long)), stat, errmsg)
  end subroutine

  subroutine download_c(self, values, stat, errmsg)
    class(myriad_batch), intent(in) :: self
    complex(c_float_complex), intent(inout), contiguous, target :: values(..)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call move(c_download, 'download', self, on_host(myriad_complex_float, values, shape(values, long)), stat, errmsg)
  end subroutine

  subroutine download_z(self, values, stat, errmsg)
    class(myriad_batch), intent(in) :: self
    complex(c_double_complex), intent(inout), contiguous, target :: values(..)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call move(c_download, 'download', self, on_host(myriad_complex_double, values, shape(values, long)), stat, errmsg)
  end subroutine

  subroutine download_i(self, values, stat, errmsg)
    class(myriad_batch), intent(in) :: self
    integer(c_int), intent(inout), contiguous, target :: values(..)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call move(c_download, 'download', self, on_host(myriad_int, values, shape(values, long)), stat, errmsg)
  end subroutine

  type(host_array) function on_host(type, values, extents)
    integer, intent(in) :: type
    type(*), intent(in), target :: values(..)
    integer(long), intent(in) :: extents(:)
    on_host = host_array(type, c_null_ptr, extents)
    if (all(extents > 0)) on_host%address = c_loc(values)
  end function

  subroutine upload(self, array, context, stat, errmsg)
    class(myriad_batch), intent(inout) :: self
    type(host_array), intent(in) :: array
    type(myriad_context), intent(in), optional :: context
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(long) :: extents(size(array%extents) + 2)
    type(c_ptr) :: made
    if (present(context)) then
      extents = [array%extents, 1_long, 1_long]
      if (.not. made_zeros(made, context, array%type, [extents(:2), product(extents(3:))], stat, errmsg)) return
      call keep(self%ticket, made)
    end if
    call move(c_upload, 'upload', self, array, stat, errmsg)
  end subroutine

  !> The array's first extents are those of a matrix, but a column may leave out its last, and a number both.
  subroutine move(by, name, batch, array, stat, errmsg)
    procedure(transfer_call) :: by
    character(*), intent(in) :: name
    class(myriad_batch), intent(in) :: batch
    type(host_array), intent(in) :: array
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(description) :: is
    integer(long) :: extents(size(array%extents) + 2)
    if (failed(describe(batch, is), stat, errmsg)) return
    extents = [array%extents, 1_long, 1_long]
    if ((is%rows * is%cols > 1 .and. extents(1) /= is%rows) .or. (is%cols > 1 .and. extents(2) /= is%cols)) then
      call fail(myriad_invalid_argument, 'myriad: ' // name // ': the array''s matrices are ' // text(extents(1)) // &
                ' x ' // text(extents(2)) // ', expected ' // text(is%rows) // ' x ' // text(is%cols), stat, errmsg)
    else
      call finish(by(h(batch), int(array%type, c_int), column_major, array%address, product(extents)), stat, errmsg)
    end if
  end subroutine

  ! Contexts.

  !> The current GPU if there is one, else the host; or a CUDA device number, `myriad_host`, or a CUDA stream.
  subroutine create_context(self, device, stream, stat, errmsg)
    class(myriad_context), intent(inout) :: self
    integer, intent(in), optional :: device
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: context, holder
    integer(c_int) :: status
    if (present(device) .and. present(stream)) then
      call fail(myriad_invalid_argument, 'myriad: create: give a device or a stream, not both', stat, errmsg)
      return
    else if (present(stream)) then
      status = c_context_create_on_stream(context, stream)
    else if (present(device)) then
      status = c_context_create(context, int(device, c_int))
    else
      status = c_context_create(context, int(myriad_automatic, c_int))
    end if
    if (status == 0) status = c_batch_create(holder, context, int(myriad_int, c_int), 0_long, 0_long, 0_long)
    call c_context_destroy(context)
    if (.not. failed(status, stat, errmsg)) call keep(self%ticket, holder)
  end subroutine

  subroutine synchronize(self, stat, errmsg)
    class(myriad_context), intent(in) :: self
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: on
    if (.not. failed(found_context(self%ticket, on), stat, errmsg)) call finish(c_synchronize(on), stat, errmsg)
  end subroutine

  integer function device(self)
    class(myriad_context), intent(in) :: self
    type(c_ptr) :: on
    integer(c_int) :: number
    call finish(found_context(self%ticket, on))
    call finish(c_context_device(on, number))
    device = int(number)
  end function

  impure elemental subroutine assign_context(to, from)
    class(myriad_context), intent(TARGET_INTENT) :: to
    type(myriad_context), intent(in) :: from
    call finish(assigned(to%ticket, from%ticket, .not. TARGET_IS_FINALISED))
  end subroutine

  impure elemental subroutine free_context(self)
    class(myriad_context), intent(inout) :: self
    call release(self%ticket, .false._c_bool)
  end subroutine

  impure elemental subroutine finalise_context(self)
    type(myriad_context), intent(inout) :: self
    call release(self%ticket, TARGET_IS_FINALISED)
  end subroutine

  ! Arguments and errors.

  !> The C interface's handle.
  type(c_ptr) function h(batch)
    class(myriad_batch), intent(in) :: batch
    h = found(batch%ticket)
  end function

  !> The same, creating the batch if need be, with one of these for each matrix of `like`: a matrix ('m'), its pivots
  !> ('p'), an integer ('i'), an element ('e') or a real number ('r').
  type(c_ptr) function output(batch, like, form)
    type(myriad_batch), intent(inout) :: batch
    type(myriad_batch), intent(in) :: like
    character(kind=c_char), value :: form
    output = found_or_made(batch%ticket, h(like), form)
  end function

  integer(c_int) function describe(batch, is)
    class(myriad_batch), intent(in) :: batch
    type(description), intent(out) :: is
    describe = c_batch_describe(h(batch), is%type, is%count, is%rows, is%cols, is%address)
  end function

  !> `extents` are the rows, the columns and the count.
  logical function made_zeros(made, context, type, extents, stat, errmsg)
    type(c_ptr), intent(out) :: made
    type(myriad_context), intent(in) :: context
    integer, intent(in) :: type
    integer(long), intent(in) :: extents(3)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: on
    integer(c_int) :: status
    status = found_context(context%ticket, on)
    if (status == 0) status = c_batch_create(made, on, int(type, c_int), extents(3), extents(1), extents(2))
    made_zeros = .not. failed(status, stat, errmsg)
  end function

  logical function refuses_determinants(name, det, sign, log_abs, stat, errmsg) result(refuses)
    character(*), intent(in) :: name
    type(myriad_batch), intent(in), optional :: det, sign, log_abs
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    refuses = (present(sign) .neqv. present(log_abs)) .or. (present(det) .and. present(sign))
    if (refuses) call fail(myriad_invalid_argument, 'myriad: ' // name // ': give det, or else sign and log_abs', &
                           stat, errmsg)
  end function

  !> Finds the real and the imaginary part of a number of any usual kind, to go with the matrices `a`.
  logical function refuses_scalar(name, scalar, a, parts, stat, errmsg) result(refuses)
    character(*), intent(in) :: name
    class(*), intent(in) :: scalar
    type(myriad_batch), intent(in) :: a
    real(c_double), intent(out) :: parts(2)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(description) :: is
    refuses = failed(describe(a, is), stat, errmsg)
    if (refuses) return
    parts = 0
    select type (scalar)
    type is (integer(c_int))
      parts(1) = scalar
    type is (integer(long))
      parts(1) = real(scalar, c_double)
    type is (real(c_float))
      parts(1) = scalar
    type is (real(c_double))
      parts(1) = scalar
    type is (complex(c_float_complex))
      parts = [real(scalar), aimag(scalar)]
    type is (complex(c_double_complex))
      parts = [real(scalar), aimag(scalar)]
    class default
      refuses = .true.
      call fail(myriad_invalid_argument, 'myriad: ' // name // ' is not a number of a usual kind', stat, errmsg)
    end select
    if (abs(parts(2)) <= 0 .or. is%type == myriad_complex_float .or. is%type == myriad_complex_double) return
    refuses = .true.
    call fail(myriad_invalid_argument, 'myriad: ' // name // ' is complex, but the matrices are real', stat, errmsg)
  end function

  logical function failed(status, stat, errmsg)
    integer(c_int), intent(in) :: status
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call finish(status, stat, errmsg)
    failed = status /= myriad_success
  end function

  subroutine finish(status, stat, errmsg)
    integer(c_int), intent(in) :: status
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(kind=c_char), pointer :: letters(:)
    if (present(stat)) stat = myriad_success
    if (status == myriad_success) return
    call c_f_pointer(c_last_error(), letters, [strlen(c_last_error())])
    call fail(int(status), transfer(letters, repeat(' ', size(letters))), stat, errmsg)
  end subroutine

  subroutine fail(status, message, stat, errmsg)
    integer, intent(in) :: status
    character(*), intent(in) :: message
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    if (.not. present(stat)) error stop message
    stat = status
    if (present(errmsg)) errmsg = message
  end subroutine

  function text(number)
    integer(long), intent(in) :: number
    character(:), allocatable :: text
    character(20) :: digits
    write (digits, '(i0)') number
    text = trim(digits)
  end function
end module
