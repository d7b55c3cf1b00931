#pragma once

#include <memory>
#include <vector>

#include "model/build.hpp"
#include "stack/stack.hpp"

namespace envmatrix::search {

// A build of the catalog, or one like it, ready to be judged.
class AnalyzedBuild {
 public:
  // `more` is laid beside it in site-packages.
  explicit AnalyzedBuild(Build build, const FileTree& more = {});
  AnalyzedBuild(const AnalyzedBuild&) = delete;
  AnalyzedBuild& operator=(const AnalyzedBuild&) = delete;

  const Build& build() const { return build_; }
  const stack::Stack& stack() const { return stack_; }
  const std::optional<Version>& cuda() const { return stack_.cuda; }
  // "torch 1.7.1, CUDA 10.2".
  std::string title() const;
  // It has no CUDA libraries of its own.
  bool needs_system_cuda() const;

  CellResult judge(const Target& target) const;

 private:
  Build build_;
  Inventory inventory_;
  stack::Stack stack_;
};

using CatalogBuilds = std::vector<std::shared_ptr<const AnalyzedBuild>>;

// The catalog's builds of a framework. The name of its paired package stands for the two together.
const CatalogBuilds& builds_of(const std::string& framework);

}  // namespace envmatrix::search
