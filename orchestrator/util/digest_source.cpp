#include "util/digest_source.hpp"

#include "util/error.hpp"

namespace envmatrix {

bool is_digest(std::string_view text) {
  constexpr std::string_view prefix = "sha256:";
  return text.size() == prefix.size() + 64 && text.starts_with(prefix) &&
         text.find_first_not_of("0123456789abcdef", prefix.size()) == std::string_view::npos;
}

std::string hex_of(const std::string& digest) { return digest.substr(digest.find(':') + 1); }

std::string read_hashed(ByteSource& source, const std::function<void(ByteSource&)>& read) {
  Sha256 hash;
  TappedSource hashing(source, [&](std::string_view piece) { hash.add(piece); });
  read(hashing);
  while (!hashing.next().empty()) {
  }
  return "sha256:" + hash.finish();
}

void read_verified(ByteSource& source, const std::string& digest,
                   const std::function<void(ByteSource&)>& read) {
  std::exception_ptr error_message;
  const std::string found = read_hashed(source, [&](ByteSource& bytes) {
    try {
      read(bytes);
    } catch (const InfrastructureError&) {
      throw;
    } catch (const std::runtime_error&) {
      error_message = std::current_exception();
    }
  });
  if (found != digest)
    throw std::runtime_error("the blob " + digest + " does not match its digest");
  if (error_message) std::rethrow_exception(error_message);
}

}  // namespace envmatrix
