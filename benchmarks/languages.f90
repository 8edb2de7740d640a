! The Fortran side of languages.cpp.
module timed_in_fortran
  use, intrinsic :: iso_c_binding, only: c_int
  use myriad
  implicit none
  type(myriad_batch) :: a, inverse, info

contains

  subroutine prepare_in_fortran(n, count) bind(c)
    integer(c_int), value :: n, count
    type(myriad_context) :: context
    call context%create()
    call a%create(context, myriad_complex_double, n, n, count)
    call a%set_identity()
  end subroutine

  subroutine invert_in_fortran() bind(c)
    call myriad_inverse(a, inverse, info)
  end subroutine
end module
