#pragma once

#include <optional>
#include <string_view>

#include "model/binary.hpp"
#include "scan/reader.hpp"

namespace envmatrix::scan {

// Reads an ELF file, cubin, static archive, fatbin or PTX file; nothing for any other file.
// A malformed one comes back with `damage` set.
std::optional<Binary> read_binary(Reader& reader, std::string_view name);

}  // namespace envmatrix::scan
