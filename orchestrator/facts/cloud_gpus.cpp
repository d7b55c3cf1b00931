#include "facts/cloud_gpus.hpp"

#include <re2/re2.h>

#include "facts/gpu_names.hpp"
#include "util/resources.hpp"
#include "util/text.hpp"

namespace envmatrix::facts {

std::optional<Gpu> gpu_of_cloud_type(std::string_view type) {
  if (type.empty()) return std::nullopt;
  for (const std::string& line : split(resource("data/cloud_gpus.tsv"), '\n')) {
    if (line.starts_with('#')) continue;
    const Strings fields = split(line, '\t');
    std::string name = lower(type);
    if (!RE2::Replace(&name, "^(?:" + fields.at(0) + ")$", fields.at(1))) continue;
    const std::vector<Gpu> named = gpus_sold_as(replace_all(name, "-", " "));
    return named.size() == 1 ? std::optional(named.front()) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace envmatrix::facts
