heapsoak_layer(base FILE_BY_FILE LINKS fmt::fmt spdlog::spdlog)
target_include_directories(heapsoak_base SYSTEM PRIVATE ${ICU_INCLUDE_DIRS})
target_compile_definitions(heapsoak_base PRIVATE HEAPSOAK_VERSION="${PROJECT_VERSION}" HEAPSOAK_PRIVATE_DIR="${HEAPSOAK_PRIVATE_DIR}")
