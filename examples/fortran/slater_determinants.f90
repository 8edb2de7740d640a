! Quantum Monte Carlo keeps, for each species of particle, the Slater matrices of all its walkers and their inverses.
! As components of a derived type they live and die with it: there is no pointer array to keep in step.
module species_of_particles
  use, intrinsic :: iso_fortran_env, only: real64
  use myriad
  implicit none

  type :: species
    type(myriad_batch) :: orbitals, inverses, values, info
  contains
    procedure :: randomize, evaluate, residual
  end type

contains

  subroutine randomize(self, context, n, ndet, nwf)
    class(species), intent(inout) :: self
    type(myriad_context), intent(in) :: context
    integer, intent(in) :: n, ndet, nwf
    real(real64) :: parts(n, n, ndet, nwf, 2)
    complex(real64) :: a(n, n, ndet, nwf)
    call random_number(parts)
    a = cmplx(parts(:, :, :, :, 1) - 0.5, parts(:, :, :, :, 2) - 0.5, real64)
    call self%orbitals%upload(a, context)
  end subroutine

  !> One launch gives both inverses and determinants. Only the first call allocates.
  subroutine evaluate(self)
    class(species), intent(inout) :: self
    call myriad_inverse(self%orbitals, self%inverses, self%info, det=self%values)
  end subroutine

  !> The Frobenius norm of A inv(A) - I over the whole batch.
  real(real64) function residual(self)
    class(species), intent(in) :: self
    type(myriad_batch) :: difference
    complex(real64), allocatable :: entries(:, :, :)
    call myriad_check(self%info)
    difference = self%orbitals
    call difference%set_identity()
    call myriad_gemm(myriad_none, myriad_none, 1.0, self%orbitals, self%inverses, -1.0, difference)
    allocate (entries(difference%rows(), difference%cols(), difference%count()))
    call difference%download(entries)
    residual = norm2(abs(entries))
  end function
end module

program slater_determinants
  use species_of_particles
  implicit none
  integer, parameter :: particles(*) = [16, 5, 40], determinants(*) = [3, 1, 2], walkers(*) = [97, 200, 10]
  type(myriad_context) :: context
  type(species) :: system(3)
  complex(real64), allocatable :: values(:, :)
  real(real64) :: error
  integer :: s

  call random_init(repeatable=.true., image_distinct=.false.)
  call context%create()
  do s = 1, size(system)
    call system(s)%randomize(context, particles(s), determinants(s), walkers(s))
    call system(s)%evaluate()
    allocate (values(determinants(s), walkers(s)))
    call system(s)%values%download(values)
    error = system(s)%residual()
    print '(i0, a, i0, a, 2es11.3, a, es8.2)', size(values), ' determinants of ', particles(s), &
          ' particles: the first is', values(1, 1), ', residual ', error
    if (.not. error < 1e-11_real64) error stop 1
    deallocate (values)
  end do
end program
