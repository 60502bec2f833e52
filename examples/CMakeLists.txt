add_library(monge_plot INTERFACE)
target_include_directories(monge_plot INTERFACE .)

# A folder with a CMakeLists.txt builds itself. The program is one.
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  get_filename_component(folder ${list} DIRECTORY)
  add_subdirectory(${folder})
endforeach()

# Each single file is a program, bin/<name>, that runs without arguments. The tests run copies that
# share their instantiations, so beside the tests these are built on request, as example_<name>.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE monge::monge monge_plot monge_warnings)
  set_target_properties(example_${name} PROPERTIES
    OUTPUT_NAME ${name} EXCLUDE_FROM_ALL ${MONGE_BUILD_TESTS})
endforeach()
