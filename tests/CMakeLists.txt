find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB support CONFIGURE_DEPENDS support/*.cc)
add_library(nsnt_test_support STATIC ${support})
target_link_libraries(nsnt_test_support PUBLIC nsnt_core)
nsnt_compile_by_folder(nsnt_test_support)

# nsnt_test(FOLDER LIBRARY...) builds the sources in FOLDER into one program: core/tree gives
# core_tree_test. Tests run in the root of the checkout.
function(nsnt_test folder)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/${folder}/*.cc)
  string(REPLACE "/" "_" name ${folder}_test)
  if(sources)
    add_executable(${name} ${sources})
    nsnt_compile_by_folder(${name})
    # Test bodies take far longer to optimise than to run.
    target_compile_options(${name} PRIVATE -O0)
    target_link_libraries(${name} PRIVATE nsnt_test_support GTest::gmock GTest::gtest_main ${ARGN})
    gtest_discover_tests(${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} DISCOVERY_MODE PRE_TEST)
  endif()
endfunction()

nsnt_test(core/base)
nsnt_test(core/data)
nsnt_test(core/read)
nsnt_test(core/tree)
nsnt_test(core/network hwy::hwy)
nsnt_test(core/curve hwy::hwy)
nsnt_test(core/card)
nsnt_test(core/distill)
nsnt_test(core/harden)
nsnt_test(core/explain)
nsnt_test(core/assess)
nsnt_test(core/model OpenSSL::Crypto)
nsnt_test(core/train)
nsnt_test(server nsnt_backend)
add_subdirectory(fuzz)
add_subdirectory(bench/speed)
add_subdirectory(bench/trees)

# The package test builds these against an installation. Here they only get flags for clang-tidy.
add_library(consumer OBJECT EXCLUDE_FROM_ALL e2e/consumer/local.cc e2e/consumer/remote.cc)
target_include_directories(consumer PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
target_link_libraries(consumer PRIVATE nsnt_client)

add_executable(call_on_cue e2e/call_on_cue.cc)
target_compile_options(call_on_cue PRIVATE -O0)
target_link_libraries(call_on_cue PRIVATE nsnt_client)
