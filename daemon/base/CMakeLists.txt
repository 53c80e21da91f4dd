heapsoak_layer(base FILE_BY_FILE LINKS fmt::fmt spdlog::spdlog)
target_compile_definitions(heapsoak_base PRIVATE HEAPSOAK_VERSION="${PROJECT_VERSION}" HEAPSOAK_PRIVATE_DIR="${HEAPSOAK_PRIVATE_DIR}")
