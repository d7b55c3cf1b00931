#include "facts/extensions.hpp"

#include <algorithm>

#include "facts/table.hpp"

namespace envmatrix::facts {

const std::vector<KnownExtension>& known_extensions() {
  static const std::vector<KnownExtension> all = read_table("extensions.tsv", [](const Row& row) {
    return KnownExtension{row.text("package"),
                          row.text("pattern"),
                          row.flag("runs_nvcc"),
                          row.flag("model_code"),
                          row.version("floor_from").value_or(Version()),
                          row.capability("oldest_gpu"),
                          row.text("advice"),
                          row.text("source")};
  });
  return all;
}

const KnownExtension* known_extension(std::string_view package) {
  const auto found = std::ranges::find(known_extensions(), package, &KnownExtension::package);
  return found == known_extensions().end() ? nullptr : &*found;
}

const std::string& extensions_pattern() {
  static const std::string pattern = [] {
    Strings patterns;
    for (const KnownExtension& extension : known_extensions()) {
      if (!extension.pattern.empty()) patterns.push_back(extension.pattern);
    }
    return join(patterns, "|");
  }();
  return pattern;
}

}  // namespace envmatrix::facts
