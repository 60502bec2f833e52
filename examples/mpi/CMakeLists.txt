# Built only where MPI is installed (Debian: libopenmpi-dev), which the full checks insist on.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MONGE_LINT AND NOT MPI_CXX_FOUND)
  message(FATAL_ERROR "MONGE_LINT checks the MPI example, which needs MPI.")
elseif(NOT MPI_CXX_FOUND)
  return()
endif()

add_executable(example_distributed distributed.cpp)
target_link_libraries(example_distributed PRIVATE monge::monge monge_warnings MPI::MPI_CXX)
set_target_properties(example_distributed PROPERTIES OUTPUT_NAME distributed)
monge_tidy_test(distributed ${CMAKE_CURRENT_SOURCE_DIR}/distributed.cpp)
add_test(NAME example/distributed
  COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:example_distributed>)
# Let Open MPI start in a container (as root, on few cores), and keep it to this machine.
set_property(TEST example/distributed PROPERTY ENVIRONMENT
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
  OMPI_MCA_plm=isolated OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
  OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_oob_tcp_if_include=lo
  ASAN_OPTIONS=detect_leaks=0)  # Open MPI keeps memory until the process ends.
set_tests_properties(example/distributed PROPERTIES PROCESSORS 2 TIMEOUT 600)
