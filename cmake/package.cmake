# What is installed beside the programs, the package for find_package, and the Debian package.
include(CMakePackageConfigHelpers)
write_basic_package_version_file(heapsoak-config-version.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES cmake/heapsoak-config.cmake cmake/heapsoak-workload.cmake ${PROJECT_BINARY_DIR}/heapsoak-config-version.cmake
  DESTINATION lib/cmake/heapsoak)

install(DIRECTORY config dashboards DESTINATION share/heapsoak)
install(DIRECTORY deploy/alertmanager deploy/ci deploy/grafana deploy/kubernetes deploy/prometheus deploy/slurm
  DESTINATION share/heapsoak/deploy USE_SOURCE_PERMISSIONS)
install(DIRECTORY deploy/systemd/ DESTINATION lib/systemd/system)
install(DIRECTORY docs DESTINATION share/doc/heapsoak)
install(FILES README.md DESTINATION share/doc/heapsoak)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "heapsoak" CACHE STRING "The package's Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "soak tests for memory allocation")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Runs workloads for hours under several allocators, and says whether memory\nor time is rising, and why.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The units signal the daemon with its `kill`.
set(CPACK_DEBIAN_PACKAGE_DEPENDS procps)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libjemalloc2, libmimalloc2.0 | libmimalloc3, libtbbmalloc2, libtcmalloc-minimal4, ca-certificates")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "git (>= 1:2.33), nodejs (>= 18), prometheus, prometheus-pushgateway")
set(CPACK_STRIP_FILES ON)
include(CPack)
