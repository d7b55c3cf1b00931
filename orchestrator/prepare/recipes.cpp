#include "prepare/recipes.hpp"

#include <fmt/core.h>

#include "docker/build_context.hpp"
#include "oci/engine_images.hpp"
#include "packages/conda.hpp"
#include "util/encoding.hpp"
#include "util/json.hpp"
#include "util/resources.hpp"

namespace envmatrix {
namespace {

enum class Network : uint8_t { none, open };

// `add_tools` adds what only a real build needs, and is not part of the image's name.
Image build_recipe(SourceContext& context, const Image& base, TarContents files,
                   const std::string& what, Network network,
                   const std::function<void(TarContents&)>& add_tools = {}) {
  const std::string tag = "envmatrix/env:" + sha256_of(base.id + files.digest()).substr(0, 16);
  // Environments that differ only further on share this image, and must not both build it.
  const FileLock lock(context.cache_folder / "locks" / tag.substr(tag.find(':') + 1));
  if (std::optional<Image> built = find_image(context.engine, tag)) return *built;
  if (add_tools) add_tools(files);
  Activity activity(context.progress, "building an image with " + what);
  const BuildRequest request = {
      .context = files,
      .tag = tag,
      .args = {{"BASE", base.id}, {"RUN_AS", base.user.empty() ? "0" : base.user}},
      .network = network == Network::open};
  return image_of(build_image(context.engine, request, activity), what);
}

// The host's pip has already chosen by the tags. The image's may be too old to know them.
std::string with_neutral_tags(const std::string& wheel) {
  const Strings fields = split(wheel, '-');
  return fmt::format("{}-{}-py2.py3-none-any.whl", fields.at(0), fields.at(1));
}

// For a Dockerfile, which would otherwise expand variables in it.
std::string literal(const std::string& text) {
  return replace_all(replace_all(text, "\\", "\\\\"), "$", "\\$");
}

}  // namespace

Strings base_image_names(const SourceContext& context, const std::string& python) {
  if (!context.base_image.empty())
    return {replace_all(context.base_image, "{python}", python.empty() ? "3" : python)};
  return {"envmatrix/base:local",
          python.empty() ? "debian:bookworm-slim" : fmt::format("python:{}-slim", python)};
}

Image base_image(SourceContext& context, const std::string& python) {
  const Strings names = base_image_names(context, python);
  const std::string& name = names.back();
  if (names.size() > 1) {
    if (std::optional<Image> local = find_image(context.engine, names.front())) return *local;
  }
  try {
    return obtain_image(context, name);
  } catch (const NoEnvironment& absent) {
    // The base is envmatrix's choice or a setting, so its absence says nothing of the environment.
    throw NoEnvironment({Rule::infrastructure, Cause::not_tested, Severity::fail,
                         SubjectKind::image, name,
                         "There is no base image. " + absent.finding().detail,
                         "Name another with --base-image or, where no registry can be reached, "
                         "make one with `./dev base`."});
  }
}

Image with_conda_packages(SourceContext& context, const Image& base, const PackageFiles& packages) {
  TarContents files;
  files.add_text(dockerfile_in_context, std::string(resource("images/conda.Dockerfile")));
  files.add_text("conda/activate.sh", std::string(resource("images/activate.sh")), 0755);
  std::string list = "@EXPLICIT\n";
  for (const PackageFile& package : packages) {
    const std::string name = package.path.filename();
    files.add_file("conda/linux/" + name, package.path, package.sha256);
    list += fmt::format("file:///tmp/envmatrix-conda/linux/{}\n", name);
  }
  files.add_text("conda/explicit.txt", list);
  return build_recipe(context, base, files, counted(packages.size(), "conda package"),
                      Network::none, [&](TarContents& all) {
                        all.add_text("conda/micromamba", micromamba_program(context), 0755);
                      });
}

Image with_wheels(SourceContext& context, const Image& base, const PackageFiles& wheels) {
  TarContents files;
  files.add_text(dockerfile_in_context, std::string(resource("images/pip.Dockerfile")));
  for (const PackageFile& wheel : wheels)
    files.add_file("wheels/" + with_neutral_tags(wheel.path.filename()), wheel.path, wheel.sha256);
  return build_recipe(context, base, files, counted(wheels.size(), "wheel"), Network::none);
}

TarContents copied_files(const Environment& environment) {
  TarContents files;
  for (size_t i = 0; i < environment.copy.size(); ++i) {
    files.add_tree(fmt::format("copy/{}", i), environment.copy[i].from);
  }
  return files;
}

Image with_steps(SourceContext& context, const Image& base, const Environment& environment) {
  // In JSON form, so that no value can end its line and start an instruction.
  std::string dockerfile = "ARG BASE\nFROM ${BASE}\nARG RUN_AS\nUSER 0\n";
  for (size_t i = 0; i < environment.copy.size(); ++i) {
    dockerfile += "COPY " +
                  dump_json(Strings{fmt::format("copy/{}", i),
                                    literal(destination_of(environment.copy[i]))}) +
                  "\n";
  }
  const auto activation = base.env.find("ENVMATRIX_ACTIVATE");
  for (const std::string& command : environment.setup) {
    Strings argv;
    if (!environment.env.empty()) argv = {"env", "--"};
    for (const auto& [name, value] : environment.env)
      argv.push_back(fmt::format("{}={}", name, value));
    if (activation != base.env.end()) argv.push_back(activation->second);
    append(argv, {"/bin/sh", "-c", command});
    dockerfile += "RUN " + dump_json(argv) + "\n";
  }
  TarContents files = copied_files(environment);
  files.add_text(dockerfile_in_context, dockerfile + "USER ${RUN_AS}\n");
  return build_recipe(context, base, files, environment.setup.empty() ? "`copy`" : "`setup`",
                      Network::open);
}

}  // namespace envmatrix
