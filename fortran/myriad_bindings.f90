! The C interface as Fortran sees it. Programs use the module myriad instead.
module myriad_bindings
  use, intrinsic :: iso_c_binding
  implicit none
  integer, parameter :: long = c_int64_t

  ! Most calls take only batches, or an option and then batches.
  abstract interface
    integer(c_int) function on_1(a) bind(c)
      import
      type(c_ptr), value :: a
    end function
    integer(c_int) function on_2(a, b) bind(c)
      import
      type(c_ptr), value :: a, b
    end function
    integer(c_int) function on_3(a, b, c) bind(c)
      import
      type(c_ptr), value :: a, b, c
    end function
    integer(c_int) function on_4(a, b, c, d) bind(c)
      import
      type(c_ptr), value :: a, b, c, d
    end function
    integer(c_int) function on_5(a, b, c, d, e) bind(c)
      import
      type(c_ptr), value :: a, b, c, d, e
    end function
    integer(c_int) function on_6(a, b, c, d, e, f) bind(c)
      import
      type(c_ptr), value :: a, b, c, d, e, f
    end function
    integer(c_int) function option_and_2(option, a, b) bind(c)
      import
      integer(c_int), value :: option
      type(c_ptr), value :: a, b
    end function
    integer(c_int) function option_and_3(option, a, b, c) bind(c)
      import
      integer(c_int), value :: option
      type(c_ptr), value :: a, b, c
    end function
    integer(c_int) function option_and_4(option, a, b, c, d) bind(c)
      import
      integer(c_int), value :: option
      type(c_ptr), value :: a, b, c, d
    end function
    integer(c_int) function transfer_call(batch, type, layout, values, size) bind(c)
      import
      type(c_ptr), value :: batch, values
      integer(c_int), value :: type, layout
      integer(long), value :: size
    end function
  end interface

  procedure(on_1), bind(c, name='myriad_set_identity') :: c_set_identity
  procedure(on_1), bind(c, name='myriad_synchronize') :: c_synchronize
  procedure(on_2), bind(c, name='myriad_copy') :: c_copy
  procedure(on_2), bind(c, name='myriad_det') :: c_det
  procedure(on_2), bind(c, name='myriad_logdet_from_cholesky') :: c_logdet_from_cholesky
  procedure(on_2), bind(c, name='myriad_fortran_swap') :: c_fortran_swap
  procedure(on_3), bind(c, name='myriad_getrf') :: c_getrf
  procedure(on_3), bind(c, name='myriad_det_from_lu') :: c_det_from_lu
  procedure(on_3), bind(c, name='myriad_slogdet') :: c_slogdet
  procedure(on_3), bind(c, name='myriad_inverse') :: c_inverse
  procedure(on_4), bind(c, name='myriad_getri') :: c_getri
  procedure(on_4), bind(c, name='myriad_slogdet_from_lu') :: c_slogdet_from_lu
  procedure(on_4), bind(c, name='myriad_inverse_and_det') :: c_inverse_and_det
  procedure(on_4), bind(c, name='myriad_solve') :: c_solve
  procedure(on_5), bind(c, name='myriad_inverse_and_slogdet') :: c_inverse_and_slogdet
  procedure(on_5), bind(c, name='myriad_solve_and_det') :: c_solve_and_det
  procedure(on_6), bind(c, name='myriad_solve_and_slogdet') :: c_solve_and_slogdet
  procedure(option_and_2), bind(c, name='myriad_potrf') :: c_potrf
  procedure(option_and_2), bind(c, name='myriad_potrs') :: c_potrs
  procedure(option_and_2), bind(c, name='myriad_potri') :: c_potri
  procedure(option_and_3), bind(c, name='myriad_getrs') :: c_getrs
  procedure(option_and_4), bind(c, name='myriad_solve_positive_definite') :: c_solve_positive_definite
  procedure(transfer_call), bind(c, name='myriad_upload') :: c_upload
  procedure(transfer_call), bind(c, name='myriad_download') :: c_download

  interface
    integer(c_int) function c_gemm(op_a, op_b, alpha, a, b, beta, c) bind(c, name='myriad_gemm')
      import
      integer(c_int), value :: op_a, op_b
      real(c_double), intent(in) :: alpha(2), beta(2)
      type(c_ptr), value :: a, b, c
    end function
    integer(c_int) function c_gemv(op, alpha, a, x, beta, y) bind(c, name='myriad_gemv')
      import
      integer(c_int), value :: op
      real(c_double), intent(in) :: alpha(2), beta(2)
      type(c_ptr), value :: a, x, y
    end function
    integer(c_int) function c_context_create(context, device) bind(c, name='myriad_context_create')
      import
      type(c_ptr), intent(out) :: context
      integer(c_int), value :: device
    end function
    integer(c_int) function c_context_create_on_stream(context, stream) bind(c, name='myriad_context_create_on_stream')
      import
      type(c_ptr), intent(out) :: context
      type(c_ptr), value :: stream
    end function
    subroutine c_context_destroy(context) bind(c, name='myriad_context_destroy')
      import
      type(c_ptr), value :: context
    end subroutine
    integer(c_int) function c_context_device(context, device) bind(c, name='myriad_context_device')
      import
      type(c_ptr), value :: context
      integer(c_int), intent(out) :: device
    end function
    integer(c_int) function c_batch_create(batch, context, type, count, rows, cols) bind(c, name='myriad_batch_create')
      import
      type(c_ptr), intent(out) :: batch
      type(c_ptr), value :: context
      integer(c_int), value :: type
      integer(long), value :: count, rows, cols
    end function
    integer(c_int) function c_batch_wrap(batch, context, type, layout, count, rows, cols, data, ld, stride) &
        bind(c, name='myriad_batch_wrap')
      import
      type(c_ptr), intent(out) :: batch
      type(c_ptr), value :: context, data
      integer(c_int), value :: type, layout
      integer(long), value :: count, rows, cols, ld, stride
    end function
    integer(c_int) function c_batch_slice(part, whole, first, count) bind(c, name='myriad_batch_slice')
      import
      type(c_ptr), intent(out) :: part
      type(c_ptr), value :: whole
      integer(long), value :: first, count
    end function
    integer(c_int) function c_batch_describe(batch, type, count, rows, cols, data) bind(c, name='myriad_batch_describe')
      import
      type(c_ptr), value :: batch
      integer(c_int), intent(inout) :: type
      integer(long), intent(inout) :: count, rows, cols
      type(c_ptr), intent(inout) :: data
    end function
    integer(c_int) function c_count_failures(info, count, first) bind(c, name='myriad_count_failures')
      import
      type(c_ptr), value :: info
      integer(long), intent(out) :: count, first
    end function
    type(c_ptr) function c_last_error() bind(c, name='myriad_last_error')
      import
    end function
    integer(c_size_t) function strlen(text) bind(c)
      import
      type(c_ptr), value :: text
    end function
    type(c_ptr) function found(ticket) bind(c, name='myriad_fortran_find')
      import
      integer(long), intent(in) :: ticket
    end function
    integer(c_int) function found_context(ticket, context) bind(c, name='myriad_fortran_context')
      import
      integer(long), intent(in) :: ticket
      type(c_ptr), intent(out) :: context
    end function
    type(c_ptr) function found_or_made(ticket, like, form) bind(c, name='myriad_fortran_output')
      import
      integer(long), intent(inout) :: ticket
      type(c_ptr), value :: like
      character(kind=c_char), value :: form
    end function
    subroutine keep(ticket, batch) bind(c, name='myriad_fortran_keep')
      import
      integer(long), intent(inout) :: ticket
      type(c_ptr), value :: batch
    end subroutine
    subroutine release(ticket, spare) bind(c, name='myriad_fortran_free')
      import
      integer(long), intent(inout) :: ticket
      logical(c_bool), value :: spare
    end subroutine
    integer(c_int) function assigned(to, from, may_move) bind(c, name='myriad_fortran_assign')
      import
      integer(long), intent(inout) :: to
      integer(long), intent(in) :: from
      logical(c_bool), value :: may_move
    end function
  end interface
end module
