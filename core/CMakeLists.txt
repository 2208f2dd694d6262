file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_library(nsnt_core STATIC ${sources})
target_include_directories(nsnt_core PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(nsnt_core
  PUBLIC nsnt_proto absl::status absl::statusor absl::strings absl::str_format absl::flat_hash_map
         absl::flat_hash_set absl::time Threads::Threads
  PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen> hwy::hwy OpenSSL::Crypto nsnt_onnx utf8proc)
nsnt_compile_by_folder(nsnt_core)
# Highway includes each of these once for every instruction set.
set_source_files_properties(curve/curve_batch.cc network/kernels.cc network/network.cc
  network/walks.cc distill/boosted_tree.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
