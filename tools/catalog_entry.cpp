// Prints the catalog's entry for a wheel, for tools/make_catalog.py.

#include <cstdio>

#include "cache/cache.hpp"
#include "catalog/wheel_entry.hpp"
#include "scan/package_file.hpp"

int main(int argc, char** argv) {
  using namespace envmatrix;
  if (argc != 3) {
    std::fputs("usage: envmatrix-catalog-entry WHEEL SHA256\n", stderr);
    return 2;
  }
  try {
    cache::InventoryCache cache(cache::default_cache_folder());
    const FileTree& wheel =
        cache.get(std::string("sha256:") + argv[2], [&] { return scan::scan_wheel(argv[1]); });
    return std::fputs(catalog::write_wheel_entry(wheel).c_str(), stdout) < 0 ? 1 : 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", argv[1], error.what());
    return 1;
  }
}
