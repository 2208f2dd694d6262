find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(ZLIB REQUIRED)

add_library(nsnt_client STATIC client.cc)
target_include_directories(nsnt_client
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(nsnt_client PUBLIC nsnt_service absl::status absl::statusor)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cc)
add_executable(nsnt ${sources})
target_link_libraries(nsnt
  PRIVATE nsnt_client nsnt_core CLI11::CLI11 nlohmann_json::nlohmann_json ZLIB::ZLIB)
nsnt_compile_by_folder(nsnt)
# The command only words what the server computes.
target_compile_options(nsnt PRIVATE -O1)
# CLI11 is slow to optimise, and runs once.
set_source_files_properties(cli/parser.cc PROPERTIES
  COMPILE_OPTIONS -O0 COMPILE_DEFINITIONS NSNT_VERSION="${PROJECT_VERSION}")
