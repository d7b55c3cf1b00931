#include "commands/starter.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include "facts/gpu_names.hpp"
#include "matrix/yaml_text.hpp"
#include "model/environment.hpp"
#include "util/encoding.hpp"
#include "util/files.hpp"
#include "specs/image_reference.hpp"
#include "yaml/document.hpp"

namespace envmatrix {
namespace {

const Strings usual_sources = {"environment.yml", "environment.yaml", "requirements.txt",
                               "Dockerfile"};

class Starter {
 public:
  explicit Starter(const fs::path& folder) : folder_(fs::weakly_canonical(fs::absolute(folder))) {}

  std::string from_file(const fs::path& file) {
    constexpr uint64_t largest = uint64_t{4} << 20U;
    const std::optional<std::string> text =
        fs::file_size(file) > largest ? std::nullopt : as_utf8(read_file(file));
    if (!text || contains(*text, std::string_view("\0", 1)))
      throw InputError(file.string() +
                       " is not a text file. For a package or a binary, use `envmatrix inspect`");
    static const RE2 from_line(R"((?mi)^\s*FROM\s+\S)");
    if (file.extension() == ".yml" || file.extension() == ".yaml")
      return from_conda(Document(file, *text, "A conda file lists `dependencies`"));
    if (RE2::PartialMatch(*text, from_line)) return from_dockerfile(file, *text);
    if (contains(lower(file.filename().string()), "dockerfile"))
      throw InputError(file.string() + " has no FROM line");
    return fmt::format("  python: \"3.11\"  # that wheels are chosen for\n  requirements: {}\n",
                       path_text(file));
  }

 private:
  std::string path_text(const fs::path& path) const {
    return yaml_text(
        fs::weakly_canonical(fs::absolute(path)).lexically_proximate(folder_).string());
  }

  std::string from_dockerfile(const fs::path& file, const std::string& text) const {
    static const RE2 argument(R"((?mi)^\s*ARG\s+(\w+))");
    std::string lines =
        fmt::format("  build:\n    context: {}\n    dockerfile: {}\n",
                    path_text(fs::absolute(file).parent_path()), yaml_text(file.filename()));
    std::string name;
    if (RE2::PartialMatch(text, argument, &name))
      lines += fmt::format(
          "    # To vary an ARG, add an axis `{0}` above:\n    # args: {{{1}: \"${{{0}}}\"}}\n",
          lower(name), name);
    return lines;
  }

  void add_pip_entry(const Document& document, const std::string& entry) {
    static const RE2 option(R"((-[rif]|--[\w-]+)[ =]*(\S.*))");
    static const std::map<std::string, std::string> keys = {
        {"-r", "requirements"},        {"--requirement", "requirements"},    {"-i", "index"},
        {"--index-url", "index"},      {"--extra-index-url", "extra-index"}, {"-f", "find-links"},
        {"--find-links", "find-links"}};
    std::string name;
    std::string value;
    if (RE2::FullMatch(entry, option, &name, &value) && keys.contains(name)) {
      const fs::path beside = fs::absolute(document.path()).parent_path() / value;
      lists_[keys.at(name)].push_back(contains(value, "://") ? yaml_text(without_credentials(value))
                                                             : path_text(beside));
    } else if (entry.starts_with('-') || pip_requirement_complaint(entry)) {
      left_out_.push_back(entry);
    } else {
      lists_["pip"].push_back(yaml_text(entry));
    }
  }

  std::string from_conda(const Document& document) {
    static const RE2 python(R"(python *==? *(\d\.\d+)\b.*)");
    const Node* dependencies = document.root().find("dependencies");
    if (dependencies == nullptr)
      document.fail(document.root(),
                    "this is not a conda environment file: it has no `dependencies`");
    std::string lines;
    for (const Node* item : Document::list(dependencies)) {
      std::string version;
      if (item->kind == Node::Kind::map) {
        for (const Node* entry : Document::list(item->find("pip")))
          add_pip_entry(document, std::string(trim(document.text(*entry, "a pip entry"))));
      } else if (RE2::FullMatch(document.text(*item, "a dependency"), python, &version)) {
        lines = fmt::format("  python: {}\n", yaml_text(version));
      } else {
        lists_["conda"].push_back(yaml_text(item->text));
      }
    }
    for (const Node* channel : Document::list(document.root().find("channels"))) {
      if (document.text(*channel, "a channel") != "nodefaults")
        lists_["channels"].push_back(yaml_text(without_credentials(channel->text)));
    }
    if (lines.empty() && !lists_.contains("conda") && !lists_.contains("pip") &&
        !lists_.contains("requirements"))
      document.fail(*dependencies, "there is no package here to test");
    for (const auto& [key, values] : lists_)
      lines += key == "index" ? fmt::format("  index: {}\n", values.back())
                              : fmt::format("  {}:\n    - {}\n", key, join(values, "\n    - "));
    for (const std::string& entry : left_out_)
      lines += fmt::format("  # Left out, as only wheels are read. Install it under `setup`: {}\n",
                           yaml_text(without_credentials(entry)));
    return lines;
  }

  fs::path folder_;
  std::map<std::string, Strings> lists_;
  Strings left_out_;
};

std::string environment_of(const std::string& source, const fs::path& folder) {
  std::error_code ignored;
  if (source.empty() || fs::is_directory(source, ignored)) {
    for (const std::string& name : usual_sources) {
      if (fs::is_regular_file(fs::path(source) / name, ignored))
        return Starter(folder).from_file(fs::path(source) / name);
    }
    throw InputError(fmt::format("there is no {} in {}. Name such a file, or an image",
                                 join_in_words(usual_sources, "or"),
                                 source.empty() ? "this folder" : source));
  }
  if (fs::is_regular_file(source, ignored)) return Starter(folder).from_file(source);
  if (!parse_reference(source) ||
      has(Strings{".txt", ".in", ".yml", ".yaml"}, fs::path(source).extension()))
    throw InputError(source + " is neither a file that exists nor the name of an image");
  return fmt::format("  image: {}\n", yaml_text(source));
}

}  // namespace

std::string starter_matrix(const std::string& source, const Strings& gpus, const fs::path& folder) {
  for (const std::string& gpu : gpus) parse_target(gpu);
  const Strings one_of_each = {"GTX 1080 Ti", "V100", "T4", "A100", "RTX 4090", "H100", "RTX 5090"};
  return fmt::format(
      R"(# Run this file with `envmatrix run`. Each combination of the axes is a cell of the table.
matrix:
  # Add @DRIVER to hold a GPU to a driver, as in T4@535. `local` is each GPU at hand.
  gpu: {}
  # Any lower-case name is a further axis, and ${{name}} below stands for its value.
  # torch: [2.7.1, 2.8.0]

environment:
{}
# Modules that must load and hold GPU code. This catches an extension that was built for the CPU.
# require: [my_extension]

# Your own checks run beside the built-in ones, wherever the GPU is at hand.
# checks:
#   - {{name: smoke, run: python smoke.py, files: [smoke.py]}}

# A broken expectation makes the run exit with 1.
# expect:
#   - {{gpu: {}, verdict: pass}}
)",
      yaml_list(gpus.empty() ? one_of_each : gpus), environment_of(source, folder),
      yaml_text(gpus.empty() ? "A100" : gpus.front()));
}

}  // namespace envmatrix
