#pragma once

#include "model/upstream.hpp"
#include "yaml/document.hpp"

namespace envmatrix::matrix {

// Whether an item of an axis is a query, such as {releases: torch, range: ">=2.6"}.
bool follows_upstream(const yaml::Node& item);

// The values that it stands for today, oldest first.
Strings upstream_values(const yaml::Document& document, const yaml::Node& item,
                        const Upstream& upstream);

}  // namespace envmatrix::matrix
