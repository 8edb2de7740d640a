! The heat equation u_t = d u_xx on (0, 1), with u = 0 at both ends, for a batch of diffusivities d.
! The implicit midpoint rule solves (I - h D) u' = (I + h D) u at every step, where D is the second difference.
program heat_equation
  use, intrinsic :: iso_fortran_env, only: real64
  use myriad
  implicit none
  integer, parameter :: points = 20, members = 64, steps = 200
  real(real64), parameter :: dx = 1.0_real64 / (points + 1), dt = 5e-4_real64, pi = acos(-1.0_real64)
  real(real64) :: diffusivity(members), values(points, 1, members), exact(points, 1, members)
  type(myriad_context) :: context
  type(myriad_batch) :: u, next, explicit_half, lu, pivots, info
  integer :: i, member, step

  do member = 1, members
    diffusivity(member) = real(member, real64) / members
    values(:, 1, member) = sin(pi * dx * [(i, i = 1, points)])
    exact(:, 1, member) = exp(-diffusivity(member) * pi**2 * steps * dt) * values(:, 1, member)
  end do

  call context%create()  ! the GPU if there is one
  call u%upload(values, context)
  next = u
  call explicit_half%upload(step_matrices(dt / 2), context)
  call lu%upload(step_matrices(-dt / 2), context)
  call myriad_getrf(lu, pivots, info)
  call myriad_check(info)

  do step = 1, steps  ! nothing here allocates or waits
    call myriad_gemv(myriad_none, 1.0, explicit_half, u, 0.0, next)
    call myriad_getrs(myriad_none, lu, pivots, next)
    call myriad_swap(u, next)
  end do
  call u%download(values)

  ! On 20 points the scheme follows a decaying sine to about 7e-4.
  print '(a, i0, a, es8.2)', 'largest error after ', steps, ' steps: ', maxval(abs(values - exact))
  if (.not. all(abs(values - exact) < 1e-3_real64)) error stop 1

contains

  !> I + time d D for each member of the batch.
  function step_matrices(time) result(matrices)
    real(real64), intent(in) :: time
    real(real64), allocatable :: matrices(:, :, :)
    integer :: j
    allocate (matrices(points, points, members), source=0.0_real64)
    do j = 1, points
      matrices(max(j - 1, 1):min(j + 1, points), j, :) = spread(time * diffusivity / dx**2, 1, &
                                                                min(j + 1, points) - max(j - 1, 1) + 1)
      matrices(j, j, :) = 1 - 2 * matrices(j, j, :)
    end do
  end function
end program
