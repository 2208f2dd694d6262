foreach(name end_cuts ridge trials)
  add_executable(${name}_bench ${name}.cc)
  target_link_libraries(${name}_bench PRIVATE nsnt_test_support)
endforeach()
