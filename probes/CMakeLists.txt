# The probe is a guest in other people's images, so it is built apart from the rest: by Zig's C++
# compiler, against glibc 2.17, with the C++ library linked in.

set(kernels "${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu")
set(nvcc "${CUDA_TOOLKIT}/bin/nvcc" -ccbin "${CMAKE_CXX_COMPILER}" -allow-unsupported-compiler)
add_custom_command(
  OUTPUT kernels.fatbin kernels.ptx
  COMMAND ${nvcc} --fatbin --gpu-architecture=all-major -o kernels.fatbin "${kernels}"
  COMMAND ${nvcc} --ptx --gpu-architecture=compute_75 -o kernels.new.ptx "${kernels}"
  COMMAND "${CMAKE_COMMAND}" -DINPUT=kernels.new.ptx -DOUTPUT=kernels.ptx -P "${PROJECT_SOURCE_DIR}/cmake/RelabelPtx.cmake"
  DEPENDS "${kernels}" "${PROJECT_SOURCE_DIR}/cmake/RelabelPtx.cmake"
  COMMENT "Compiling the probe's kernels"
  VERBATIM)
embed_files("${CMAKE_CURRENT_BINARY_DIR}/resources.cpp" embedded "kernels.cu=${kernels}"
  "kernels.fatbin=${CMAKE_CURRENT_BINARY_DIR}/kernels.fatbin" "kernels.ptx=${CMAKE_CURRENT_BINARY_DIR}/kernels.ptx")

# A folder with this one library in it, since /usr/include would bring the host's glibc too.
find_path(JSON_HEADERS nlohmann/json.hpp REQUIRED)
file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/include")
file(CREATE_LINK "${JSON_HEADERS}/nlohmann" "${CMAKE_CURRENT_BINARY_DIR}/include/nlohmann" SYMBOLIC)

set(zig "${CMAKE_COMMAND}" -E env "ZIG_GLOBAL_CACHE_DIR=${BUILD_TOOLS}/zig-cache" "ZIG_LOCAL_CACHE_DIR=${BUILD_TOOLS}/zig-cache"
  "${ZIG}" c++ -target "${CMAKE_SYSTEM_PROCESSOR}-linux-gnu.2.17" -fPIC -s)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
file(GLOB headers CONFIGURE_DEPENDS *.hpp)
# One translation unit, as for the layers.
list(TRANSFORM sources REPLACE "(.+)" "#include \"\\1\"  // NOLINT(bugprone-suspicious-include)\n" OUTPUT_VARIABLE includes)
list(JOIN includes "" includes)
file(CONFIGURE OUTPUT probe.cpp CONTENT "${includes}")
add_custom_command(
  OUTPUT probe.o
  COMMAND ${zig} -O2 -std=c++20 ${ENVMATRIX_WARNINGS} -isystem include "-I${PROJECT_SOURCE_DIR}/orchestrator" -c probe.cpp -o probe.o
  DEPENDS "${CMAKE_CURRENT_BINARY_DIR}/probe.cpp" ${sources} ${headers}
  COMMENT "Compiling the probe"
  VERBATIM)

# Zig's cache does not see into .incbin, so what is embedded goes into the command as a digest.
list(JOIN embedded "|" embedded_list)
add_custom_command(
  OUTPUT resources.o
  COMMAND "${CMAKE_COMMAND}" "-DFILES=${embedded_list}" -DOUTPUT=fingerprint -P "${PROJECT_SOURCE_DIR}/cmake/Fingerprint.cmake"
  COMMAND sh -c "exec \"$@\" -DEMBEDDED=x`cat fingerprint`" sh ${zig} -O2 -std=c++20 "-I${PROJECT_SOURCE_DIR}/orchestrator" -c resources.cpp -o resources.o
  DEPENDS "${CMAKE_CURRENT_BINARY_DIR}/resources.cpp" ${embedded}
  VERBATIM)
# Zig compiles its C++ library with the link's flags. That is quickest with -Os, and with -fPIC the
# tests' stand-ins can share it.
add_custom_command(
  OUTPUT "${PROJECT_BINARY_DIR}/envmatrix-probe"
  COMMAND ${zig} -Os probe.o resources.o -o "${PROJECT_BINARY_DIR}/envmatrix-probe"
  DEPENDS probe.o resources.o
  COMMENT "Linking the probe"
  VERBATIM)
add_custom_target(probe DEPENDS "${PROJECT_BINARY_DIR}/envmatrix-probe")

# Never built: it gives clang-tidy a compile command.
add_library(probe_sources OBJECT EXCLUDE_FROM_ALL "${CMAKE_CURRENT_BINARY_DIR}/probe.cpp")
target_include_directories(probe_sources PRIVATE "${PROJECT_SOURCE_DIR}/orchestrator")
