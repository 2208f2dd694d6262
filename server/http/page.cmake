# Each file of the web page becomes a list of its bytes, for http/page_routes.cc to include.
foreach(file index.html page.css page.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS http/page/${file})
  file(READ http/page/${file} bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  file(CONFIGURE OUTPUT ${NSNT_GENERATED}/page/${file}.inc CONTENT "${bytes}")
endforeach()
