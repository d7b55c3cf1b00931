#include "library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>

namespace probe {

Library::Library(const std::string& name) : handle_(dlopen(name.c_str(), RTLD_NOW | RTLD_GLOBAL)) {
  if (handle_ == nullptr) throw Failure(text_or_empty(dlerror()));
}

void* Library::address_of(const char* symbol) const { return dlsym(handle_, symbol); }

std::string Library::error_text(int status) const {
  const std::string name = name_error ? name_error(*this, status) : "";
  return (name.empty() ? "error" : name) + " (" + std::to_string(status) + ")";
}

std::string Library::path() const {
  link_map* map = nullptr;
  if (dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0) return "";
  std::array<char, PATH_MAX> real = {};
  return realpath(map->l_name, real.data()) != nullptr ? real.data() : map->l_name;
}

void preload(const std::string& path) {
  dlopen(path.c_str(), RTLD_LAZY);
  dlerror();  // also after a success: its initialisers may have left an error of their own
}

std::string folder_of(const std::string& path) {
  const size_t slash = path.rfind('/');
  return slash == std::string::npos ? "" : path.substr(0, slash);
}

std::string read_file(const std::string& path, size_t offset, size_t size) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file || (offset > 0 && fseeko(file.get(), static_cast<off_t>(offset), SEEK_SET) != 0)) {
    throw Failure("cannot read " + path + ": " + std::strerror(errno));
  }
  std::string bytes;
  std::array<char, 65536> buffer = {};
  while (const size_t got = std::fread(buffer.data(), 1,
                                       std::min(buffer.size(), size - bytes.size()), file.get())) {
    bytes.append(buffer.data(), got);
  }
  return bytes;
}

}  // namespace probe
