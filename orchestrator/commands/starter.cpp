#include "commands/starter.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include "facts/gpu_names.hpp"
#include "matrix/matrix_writer.hpp"
#include "model/environment.hpp"
#include "specs/image_reference.hpp"
#include "util/display.hpp"
#include "util/files.hpp"
#include "util/text_encoding.hpp"
#include "yaml/document.hpp"

namespace envmatrix::commands {
namespace {

const Strings usual_sources = {"environment.yml", "environment.yaml", "requirements.txt",
                               "Dockerfile"};

class Starter {
 public:
  Starter(const fs::path& folder, matrix::MatrixWriter& out)
      : folder_(fs::weakly_canonical(fs::absolute(folder))), out_(out) {}

  void from_file(const fs::path& file) {
    constexpr uint64_t largest = uint64_t{4} << 20U;
    if (fs::file_size(file) > largest)
      throw InputError(file.string() +
                       " is not a text file of at most 4 MB. For a package or a binary, use "
                       "`envmatrix inspect`");
    const std::string text = decode_text(read_file(file), file);
    static const RE2 from_line(R"((?mi)^\s*FROM\s+\S)");
    if (file.extension() == ".yml" || file.extension() == ".yaml") {
      from_conda(yaml::Document(file, text, "A conda file lists `dependencies`"));
    } else if (RE2::PartialMatch(text, from_line)) {
      from_dockerfile(file, text);
    } else if (contains(lower(file.filename().string()), "dockerfile")) {
      throw InputError(file.string() + " has no FROM line");
    } else {
      out_.add("requirements", path_text(file));
      out_.comment("The Python that wheels are chosen for.");
      out_.add("python", "3.11");
    }
  }

 private:
  std::string path_text(const fs::path& path) const {
    return fs::weakly_canonical(fs::absolute(path)).lexically_proximate(folder_);
  }

  void from_dockerfile(const fs::path& file, const std::string& text) const {
    static const RE2 argument(R"((?mi)^\s*ARG\s+(\w+))");
    out_.open_map("build");
    out_.add("context", path_text(fs::absolute(file).parent_path()));
    out_.add("dockerfile", file.filename().string());
    std::string name;
    if (RE2::PartialMatch(text, argument, &name))
      out_.comment(
          fmt::format("To vary an ARG, add an axis `{0}` above:\nargs: {{{1}: \"${{{0}}}\"}}",
                      lower(name), name));
    out_.close_map();
  }

  void add_pip_entry(const yaml::Document& document, const std::string& entry) {
    static const RE2 option(R"((-[rif]|--[\w-]+)[ =]*(\S.*))");
    static const std::map<std::string, std::string> keys = {
        {"-r", "requirements"},        {"--requirement", "requirements"},    {"-i", "index"},
        {"--index-url", "index"},      {"--extra-index-url", "extra-index"}, {"-f", "find-links"},
        {"--find-links", "find-links"}};
    std::string name;
    std::string value;
    if (RE2::FullMatch(entry, option, &name, &value) && keys.contains(name)) {
      const fs::path beside = fs::absolute(document.path()).parent_path() / value;
      lists_[keys.at(name)].push_back(contains(value, "://") ? without_credentials(value)
                                                             : path_text(beside));
    } else if (entry.starts_with('-') || pip_requirement_problem(entry)) {
      left_out_.push_back(entry);
    } else {
      lists_["pip"].push_back(entry);
    }
  }

  void from_conda(const yaml::Document& document) {
    static const RE2 python(R"(python *==? *(\d\.\d+)\b.*)");
    const yaml::Node* dependencies = document.root().find("dependencies");
    if (dependencies == nullptr)
      document.fail(document.root(),
                    "this is not a conda environment file: it has no `dependencies`");
    std::string python_version;
    for (const yaml::Node* item : yaml::Document::list(dependencies)) {
      std::string version;
      if (item->kind == yaml::Node::Kind::map) {
        for (const yaml::Node* entry : yaml::Document::list(item->find("pip")))
          add_pip_entry(document, std::string(trim(document.text(*entry, "a pip entry"))));
      } else if (RE2::FullMatch(document.text(*item, "a dependency"), python, &version)) {
        python_version = version;
      } else {
        lists_["conda"].push_back(item->text);
      }
    }
    for (const yaml::Node* channel : yaml::Document::list(document.root().find("channels"))) {
      if (document.text(*channel, "a channel") != "nodefaults")
        lists_["channels"].push_back(without_credentials(channel->text));
    }
    if (python_version.empty() && !lists_.contains("conda") && !lists_.contains("pip") &&
        !lists_.contains("requirements"))
      document.fail(*dependencies, "there is no package here to test");
    out_.add("python", python_version);
    for (const auto& [key, values] : lists_) {
      if (key == "index") {
        out_.add(key, values.back());
      } else {
        out_.add(key, values, matrix::MatrixWriter::Layout::line_each);
      }
    }
    for (const std::string& entry : left_out_)
      out_.comment("Left out, as only wheels are read. Install it under `setup`: " +
                   one_line(without_credentials(entry)));
  }

  fs::path folder_;
  matrix::MatrixWriter& out_;
  std::map<std::string, Strings> lists_;
  Strings left_out_;
};

void write_environment(const std::string& source, const fs::path& folder,
                       matrix::MatrixWriter& out) {
  std::error_code ignored;
  if (source.empty() || fs::is_directory(source, ignored)) {
    for (const std::string& name : usual_sources) {
      if (fs::is_regular_file(fs::path(source) / name, ignored))
        return Starter(folder, out).from_file(fs::path(source) / name);
    }
    throw InputError(fmt::format("there is no {} in {}. Name such a file, or an image",
                                 join_in_words(usual_sources, "or"),
                                 source.empty() ? "this folder" : source));
  }
  if (fs::is_regular_file(source, ignored)) return Starter(folder, out).from_file(source);
  if (!specs::parse_reference(source) ||
      has(Strings{".txt", ".in", ".yml", ".yaml"}, fs::path(source).extension()))
    throw InputError(source + " is neither a file that exists nor the name of an image");
  out.add("image", source);
}

}  // namespace

std::string starter_matrix(const std::string& source, const Strings& gpus, const fs::path& folder) {
  for (const std::string& gpu : gpus) facts::parse_target(gpu);
  const Strings one_of_each = {"GTX 1080 Ti", "V100", "T4", "A100", "RTX 4090", "H100", "RTX 5090"};
  matrix::MatrixWriter out(
      "Run this file with `envmatrix run`. Each combination of the axes is a cell of the table.");
  out.open_map("matrix");
  out.add("gpu", gpus.empty() ? one_of_each : gpus);
  out.comment(R"(Add @DRIVER to hold a GPU to a driver, as in T4@535. `local` is each attached GPU.
Any lower-case name is a further axis, and ${name} below stands for its value.
torch: [2.7.1, 2.8.0])");
  out.close_map();
  out.open_map("environment");
  write_environment(source, folder, out);
  out.close_map();
  out.comment(fmt::format(
      R"(Modules that must load and hold GPU code. This catches an extension that was built for the CPU.
require: [my_extension]
Your own checks run beside the built-in ones, wherever the GPU is attached.
checks:
  - {{name: smoke, run: python smoke.py, files: [smoke.py]}}
A broken expectation makes the run exit with 1.
expect:
  - {{gpu: "{}", verdict: pass}})",
      gpus.empty() ? "A100" : one_line(gpus.front())));
  return out.finish();
}

}  // namespace envmatrix::commands
