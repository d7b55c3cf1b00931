#include "cache/cache.hpp"

#include "cache/tree_format.hpp"
#include "util/error.hpp"
#include "util/resources.hpp"

namespace envmatrix::cache {

fs::path default_cache_folder() {
  if (const auto home = environment_variable("ENVMATRIX_HOME"))
    return fs::absolute(*home) / "cache";
  if (const auto cache = environment_variable("XDG_CACHE_HOME"))
    return fs::absolute(*cache) / "envmatrix";
  if (const auto home = environment_variable("HOME"))
    return fs::absolute(*home) / ".cache/envmatrix";
  throw InfrastructureError("there is no place for the cache: set HOME or ENVMATRIX_HOME");
}

InventoryCache::InventoryCache(const fs::path& cache_folder)
    : folder_(cache_folder / "inventories" / trim(resource("scanner-fingerprint"))) {}

const FileTree& InventoryCache::get(const std::string& digest,
                                    const std::function<FileTree()>& scan) {
  return trees_.get(digest, [&] {
    const fs::path file = folder_ / replace_all(replace_all(digest, ":", "-"), "/", "-");
    if (is_there(file)) {
      if (std::optional<FileTree> stored = decode_tree(read_file(file))) return std::move(*stored);
    }
    FileTree tree = scan();
    try {
      write_file(file, encode_tree(tree));
    } catch (const InfrastructureError&) {
      return tree;  // a cache that is full or read-only costs time, but not the answer
    }
    return tree;
  });
}

}  // namespace envmatrix::cache
