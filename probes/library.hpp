#pragma once

#include <string>

#include "cuda_api.hpp"
#include "steps.hpp"

namespace probe {

// A library of the environment. It stays loaded: CUDA's do not take well to being closed.
class Library {
 public:
  // Throws Failure with the loader's own words.
  explicit Library(const std::string& name);

  template <typename Signature>
  Signature* find(api::Function<Signature> function) const {
    return reinterpret_cast<Signature*>(address_of(function.symbol));
  }

  template <typename Signature, typename... Values>
  auto call(api::Function<Signature> function, Values... values) const {
    Signature* entry = find(function);
    if (entry == nullptr) throw Failure(path() + ": undefined symbol: " + function.symbol);
    return entry(values...);
  }

  // For a function that returns 0 or an error, which the Failure then names with the call.
  template <typename Signature, typename... Values>
  void check(api::Function<Signature> function, Values... values) const {
    const int status = call(function, values...);
    if (status != 0) throw Failure(std::string(function.symbol) + ": " + error_text(status));
  }

  std::string error_text(int status) const;

  // With links resolved, which shows a stub or a compat library for what it is.
  std::string path() const;

  std::function<std::string(const Library&, int)> name_error;

 private:
  void* address_of(const char* symbol) const;

  void* handle_;
};

// Loads a library ahead of the one that will open it by name, as frameworks do. One that is absent
// is no error here: whatever needs it will say so.
void preload(const std::string& path);

// Empty for a bare name.
std::string folder_of(const std::string& path);

inline std::string text_or_empty(const char* text) { return text != nullptr ? text : ""; }

// Up to `size` bytes of the file from `offset`. Throws Failure if it cannot be opened.
std::string read_file(const std::string& path, size_t offset = 0, size_t size = std::string::npos);

}  // namespace probe
