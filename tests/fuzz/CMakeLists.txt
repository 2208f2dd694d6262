# Linked only in the build that tests/sanitize.sh makes. Elsewhere they are compiled on request, as
# the linter needs.
file(GLOB sources CONFIGURE_DEPENDS *_fuzz.cc)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  if(NSNT_SANITIZE MATCHES "fuzzer-no-link")
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT EXCLUDE_FROM_ALL ${source})
  endif()
  target_link_libraries(${name} PRIVATE nsnt_backend OpenSSL::Crypto)
endforeach()
