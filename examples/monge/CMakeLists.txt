# The command-line program. Its tests and benchmarks link monge_program, which is all of it but main.
find_package(Boost REQUIRED CONFIG COMPONENTS iostreams)
find_package(CLI11 REQUIRED)
find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
find_path(CSV_INCLUDE_DIR csv.h REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(monge_program STATIC ${sources})
target_include_directories(monge_program PUBLIC .)
target_include_directories(monge_program SYSTEM PUBLIC ${CSV_INCLUDE_DIR})
target_compile_definitions(monge_program PRIVATE MONGE_VERSION="${PROJECT_VERSION}")
target_link_libraries(monge_program
  PUBLIC monge::monge monge_native monge_plot fmt::fmt ICU::uc nlohmann_json::nlohmann_json ${CSV_LIBRARY}
    Boost::iostreams ZLIB::ZLIB FastFloat::fast_float
  PRIVATE monge_warnings CLI11::CLI11)

# The sources are compiled in four groups, each of which reads its headers and instantiates the
# library's templates once.
foreach(group IN ITEMS "commands;model" "input;output" report clouds)
  list(GET group 0 name)
  list(TRANSFORM group APPEND /*.cpp)
  file(GLOB members ${group})
  set_source_files_properties(${members} PROPERTIES UNITY_GROUP ${name})
endforeach()
set_target_properties(monge_program PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)

add_executable(monge_cli main.cpp)
target_link_libraries(monge_cli PRIVATE monge_program monge_warnings)
set_target_properties(monge_cli PROPERTIES
  OUTPUT_NAME monge RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
