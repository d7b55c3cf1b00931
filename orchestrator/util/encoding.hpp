#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace envmatrix {

class Sha256 {
 public:
  Sha256();
  void add(std::string_view bytes);

  // Adds the length as well, so that ("ab", "c") and ("a", "bc") differ.
  void add_field(std::string_view bytes);

  // Lower-case hex. Ends the hashing.
  std::string finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

std::string sha256_of(std::string_view bytes);
std::string sha256_of_file(const std::filesystem::path& path);

std::string to_base64(std::string_view bytes);

// With the URL alphabet and padding.
std::string to_base64url(std::string_view bytes);
std::optional<std::string> from_base64(std::string_view text);

std::string url_escaped(std::string_view text);
std::string url_unescaped(std::string_view text);

}  // namespace envmatrix
