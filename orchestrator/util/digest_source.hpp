#pragma once

#include <functional>
#include <stdexcept>
#include <string>

#include "util/byte_source.hpp"
#include "util/encoding.hpp"

namespace envmatrix {

// "sha256:" and 64 hex digits, and so safe in a path or a URL.
bool is_digest(std::string_view text);

// Without "sha256:".
std::string hex_of(const std::string& digest);

// Lets `read` have the source, then reads the rest. Throws std::runtime_error unless all of it has
// this digest, which goes before any error that `read` had about the bytes.
void read_verified(ByteSource& source, const std::string& digest,
                   const std::function<void(ByteSource&)>& read);

// Lets `read` read the source, and returns the digest of all of it.
std::string read_hashed(ByteSource& source, const std::function<void(ByteSource&)>& read);

}  // namespace envmatrix
