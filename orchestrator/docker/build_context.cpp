#include "docker/build_context.hpp"

#include <re2/re2.h>

#include "util/encoding.hpp"
#include "util/error.hpp"
#include "util/text.hpp"
#include "util/text_encoding.hpp"

namespace envmatrix::docker {
namespace {

std::string glob_to_expression(std::string_view glob) {
  std::string expression;
  for (size_t i = 0; i < glob.size(); ++i) {
    if (glob.substr(i).starts_with("**")) {
      i += glob.substr(i).starts_with("**/") ? 2 : 1;
      expression += i + 1 == glob.size() ? ".*" : "(.*/)?";
    } else if (glob[i] == '*') {
      expression += "[^/]*";
    } else if (glob[i] == '?') {
      expression += "[^/]";
    } else if (const size_t end = glob.find(']', i);
               glob[i] == '[' && end != std::string_view::npos) {
      expression += glob.substr(i, end - i + 1);
      i = end;
    } else {
      if (glob[i] == '\\' && i + 1 < glob.size()) ++i;
      expression += RE2::QuoteMeta(std::string(1, glob[i]));
    }
  }
  return expression + "(/.*)?";
}

}  // namespace

DockerIgnore::DockerIgnore(std::string_view text) {
  for (const std::string& line : split(decode_text(text, ".dockerignore"), '\n')) {
    std::string_view glob = trim(line);
    if (line.starts_with('#') || glob.empty()) continue;
    const bool exception = glob.starts_with('!');
    if (exception) glob = trim(glob.substr(1));
    const std::string clean = join(split(fs::path(glob).lexically_normal().native(), '/'), "/");
    RE2::Options options(RE2::Quiet);
    options.set_dot_nl(true);
    patterns_.push_back({std::make_shared<RE2>(glob_to_expression(clean), options), exception});
    // Sending what the user meant to keep out would be worse than stopping.
    if (!patterns_.back().expression->ok())
      throw InfrastructureError(".dockerignore has a bad pattern: " + line);
  }
}

bool DockerIgnore::ignores(const std::string& path) const {
  for (auto pattern = patterns_.rbegin(); pattern != patterns_.rend(); ++pattern) {
    if (RE2::FullMatch(path, *pattern->expression)) return !pattern->exception;
  }
  return false;
}

bool DockerIgnore::has_exceptions() const {
  return std::ranges::any_of(patterns_, &Pattern::exception);
}

TarContents build_context(const fs::path& folder, const fs::path& dockerfile) {
  std::string patterns;
  for (const fs::path& file :
       {folder / ".dockerignore", fs::path(dockerfile.string() + ".dockerignore")}) {
    if (fs::exists(file)) patterns = read_file(file);
  }
  const DockerIgnore ignore(patterns);
  TarContents context;
  for (fs::recursive_directory_iterator item(folder), end; item != end; ++item) {
    const std::string name = item->path().lexically_relative(folder);
    if (!ignore.ignores(name)) {
      context.add_entry(name, item->path());
    } else if (!ignore.has_exceptions()) {
      item.disable_recursion_pending();
    }
  }
  // The engine drops these two from what COPY sees when the ignore file lists them.
  context.add_file(dockerfile_in_context, dockerfile);
  const bool sends_own = context.entries().contains(".dockerignore");
  context.add_text(".dockerignore",
                   (sends_own ? patterns : ".dockerignore") + "\n" + dockerfile_in_context + "\n");
  return context;
}

}  // namespace envmatrix::docker
