# What `cmake --install` and the .deb hold.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/gemmsmith")
install(TARGETS gemmsmith-worker)
install(TARGETS gemmsmith_runtime gemmsmith_model gemmsmith_spec EXPORT libraries
  INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY core/include/gemmsmith runtime/include/gemmsmith TYPE INCLUDE)
install(EXPORT libraries NAMESPACE gemmsmith:: FILE gemmsmith-targets.cmake DESTINATION "${package_folder}")
configure_package_config_file(cmake/gemmsmith-config.cmake.in package/gemmsmith-config.cmake
  INSTALL_DESTINATION "${package_folder}" PATH_VARS CMAKE_INSTALL_BINDIR)
write_basic_package_version_file(package/gemmsmith-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(DIRECTORY "${PROJECT_BINARY_DIR}/package/" DESTINATION "${package_folder}")
if(GEMMSMITH_DEVICE_ONLY)
  return()
endif()

install(TARGETS gemmsmith)
install(PROGRAMS scripts/onnx_shapes.py TYPE BIN RENAME gemmsmith-onnx-shapes)
install(PROGRAMS scripts/slurm_tuning.sh TYPE BIN RENAME gemmsmith-slurm)
install(FILES scripts/completion.bash DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions" RENAME gemmsmith)
install(FILES README.md TYPE DOC)
# With what the pages link to, so that they read the same without a checkout.
foreach(folder docs examples  heuristics/model/included kernels/families tests/system/application workloads/builtin)
  install(DIRECTORY "${folder}/" DESTINATION "${CMAKE_INSTALL_DOCDIR}/${folder}")
endforeach()
# Where 0.1 installed the examples, for the scripts that use them.
install(DIRECTORY examples/app/ DESTINATION "${CMAKE_INSTALL_DOCDIR}/docs/example_app")
install(DIRECTORY examples/family/ DESTINATION "${CMAKE_INSTALL_DOCDIR}/docs/example_family")
install(DIRECTORY workloads/builtin/ DESTINATION "${CMAKE_INSTALL_DOCDIR}/tuner/workload/builtin")

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The gemmsmith authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Tunes OpenCL GEMM kernels, and writes the result as a C++ selector")
set(CPACK_PACKAGE_DESCRIPTION "The tuner, its worker, and the runtime library with its CMake package.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libfmt-dev, ocl-icd-opencl-dev | opencl-dev")  # for the runtime library
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd, python3-onnx")
include(CPack)
