# Reruns the paper's studies. It borrows the program's table reader and its compiled fit.
add_executable(example_paper main.cpp)
target_link_libraries(example_paper PRIVATE monge_program monge_warnings)
set_target_properties(example_paper PROPERTIES OUTPUT_NAME paper)
# No test runs it, so beside the tests only the full checks build it unasked.
if(MONGE_BUILD_TESTS AND NOT MONGE_LINT)
  set_target_properties(example_paper PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
