! Calls the wrapper of bugs/founding_fortran_length.cu as Fortran does: every argument by reference.
module atoms
  implicit none
  integer :: natoms = 100
end module atoms

program shift_caller
  use atoms
  implicit none
  real, allocatable :: x(:)
  allocate(x(natoms))
  x = 1.0
  call shift(x, 2.0, natoms)
  if (x(natoms) /= 3.0) stop 1
end program shift_caller
