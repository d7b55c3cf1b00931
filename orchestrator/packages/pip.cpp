#include "packages/pip.hpp"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <set>

#include "packages/pip_log.hpp"
#include "packages/pip_settings.hpp"
#include "packages/requirements.hpp"
#include "packages/stub_wheel.hpp"
#include "specs/package_requirement.hpp"
#include "util/display.hpp"
#include "util/encoding.hpp"
#include "util/process.hpp"
#include "util/resources.hpp"

namespace envmatrix::packages {
namespace {

// Best first. Left to itself pip would choose for this host's glibc.
Strings platform_tags(const Version& glibc) {
  utsname host = {};
  uname(&host);
  const std::map<int, const char*> older_names = {
      {17, "manylinux2014"}, {12, "manylinux2010"}, {5, "manylinux1"}};
  Strings tags;
  for (int minor = glibc.minor(); minor >= 5; --minor) {
    tags.push_back(fmt::format("manylinux_2_{}_{}", minor, host.machine));
    if (older_names.contains(minor))
      tags.push_back(fmt::format("{}_{}", older_names.at(minor), host.machine));
  }
  tags.push_back(fmt::format("linux_{}", host.machine));
  return tags;
}

Strings source_options(const PipPackages& packages) {
  const auto as_url = [](const std::string& place) {
    return contains(place, "://") ? place : "file://" + replace_all(url_escaped(place), "%2F", "/");
  };
  Strings options;
  if (!packages.index.empty()) options.push_back("--index-url=" + as_url(packages.index));
  for (const std::string& index : packages.extra_indexes)
    options.push_back("--extra-index-url=" + as_url(index));
  for (const std::string& place : packages.find_links) options.push_back("--find-links=" + place);
  return options;
}

// Names the indexes in use: the same file name may be another build on another index.
std::string remote_sources(const Requirements& requirements) {
  std::string sources;
  for (const std::string& line : requirements.lines) {
    if (contains(line, "://") && !contains(line, "file:")) sources += line + "\n";
  }
  const PipSettings& settings = pip_settings();
  return fmt::format("{}{}\n{}\n{}", sources, join(settings.indexes, " "),
                     join(settings.extra_indexes, " "), settings.no_index);
}

// pip, choosing wheels for the target and not for this host.
Command pip_command(const fs::path& scratch, const PipTarget& target, const Strings& action) {
  Command command = {python_with_pip()};
  if (command.argv.empty()) {
    throw InfrastructureError(
        "pip packages need pip or uv on this host. Install one (on Debian or Ubuntu: sudo "
        "apt-get install python3-pip)");
  }
  write_file(scratch / "pip_for_target.py", resource("orchestrator/packages/pip_for_target.py"));
  append(command.argv, {scratch / "pip_for_target.py", target.python.text()});
  append(command.argv, action);
  append(command.argv,
         {"-vv", "--only-binary=:all:", "--no-cache-dir", "--no-input",
          "--disable-pip-version-check", "--implementation=cp",
          "--python-version=" + target.python.text() + (target.python.size() == 2 ? ".99" : "")});
  for (const std::string& tag : platform_tags(target.glibc))
    command.argv.push_back("--platform=" + tag);
  // Its temporary copies are as large as the wheels, and must go when it is interrupted.
  command.env = {{"TMPDIR", scratch},
                 {"PYTHONUNBUFFERED", "1"},
                 {"PYTHONPATH", safe_python_path()},
                 {"PIP_QUIET", "0"},
                 {"PIP_NO_BINARY", ":none:"}};
  return command;
}

// pip downloads into a folder that is laid out with links to every wheel fetched before, so it
// fetches none again; one at a time, so that two environments do not both fetch what they share.
class Download {
 public:
  Download(cache::SourceContext& context, const PipPackages& packages,
           const Requirements& requirements, const PipTarget& target)
      : context_(context),
        packages_(packages),
        requirements_(requirements),
        target_(target),
        fetched_(context.cache_folder / "wheels" /
                 sha256_of(remote_sources(requirements)).substr(0, 16)),
        lock_(fetched_ / ".lock"),
        scratch_(context.cache_folder / "tmp"),
        activity_(context.progress, "fetching " + shortened(join(requirements.names, ", "), 60) +
                                        " for Python " + target.python.text()) {}

  PackageFiles run() {
    const fs::path folder = scratch_.path() / "download";
    fs::create_directory(folder);
    for (const auto& item : fs::directory_iterator(fetched_)) {
      const std::string name = item.path().filename();
      if (name.ends_with(".whl") && item.exists() && !has(requirements_.local_wheels, name)) {
        fs::create_symlink(fs::canonical(item.path()), folder / name);
      }
    }
    Strings options = keep_installed();
    PipLog log;
    CommandResult result = pip(folder, options, log);
    if (!result.succeeded() && !options.empty() && log.conflict()) {
      options.clear();  // what was asked for needs other versions than those installed
      result = pip(folder, options, log = {});
    }
    if (!result.succeeded())
      throw cache::NoEnvironment(log.failure(result.errors, target_.python.text()));

    std::map<std::string, PackageFile> files;
    for (const std::string& name : log.wheels()) {
      if (has(stubs_, name) || !fs::exists(folder / name)) continue;
      const PackageFile& file = files[name] = store_package(context_, folder / name);
      if (has(log.local_wheels(), name)) continue;
      fs::remove(fetched_ / name);
      fs::create_symlink(file.path, fetched_ / name);
    }
    return chosen(files, options, result.output);
  }

 private:
  CommandResult pip(const fs::path& folder, const Strings& options, PipLog& log) {
    Command command = pip_command(scratch_.path(), target_,
                                  {"download", "--dest=" + folder.string(), "--progress-bar=off"});
    append(command.argv, source_options(packages_));
    append(command.argv, options);
    for (const fs::path& file : packages_.requirements)
      command.argv.push_back("--requirement=" + file.string());
    command.argv.emplace_back("--");
    append(command.argv, packages_.packages);
    if (!packages_.requirements.empty())
      command.folder = packages_.requirements.front().parent_path();
    std::string last_line;
    command.on_output_line = [&](std::string_view line) {
      log.add_line(line);
      if (trim(line).starts_with("Downloading ")) activity_.update(file_name(line));
      if (line.starts_with("Successfully downloaded ")) last_line = line;
    };
    CommandResult result = run_command(command);
    log.add_line(result.errors.substr(
        std::min(result.errors.find("ResolutionImpossible"), result.errors.size())));
    result.output = last_line;
    return result;
  }

  // `pip install` keeps an installed package that satisfies a dependency; `pip download` would
  // fetch the newest, and so replace the framework of an image.
  Strings keep_installed() {
    const fs::path folder = scratch_.path() / "installed";
    fs::create_directory(folder);
    const std::string python =
        fmt::format("cp{}{}", target_.python.major(), target_.python.minor());
    const std::string tag =
        fmt::format("{0}-{0}{1}-{2}", python, target_.python < Version(3, 8) ? "m" : "",
                    platform_tags(target_.glibc).front());
    std::string constraints;
    for (const auto& [name, version] : target_.installed) {
      const bool asked_for = has(requirements_.names, name) && !has(requirements_.lines, name);
      // Both come from the image's own files, and go into a file name.
      const auto pin = specs::PackageRequirement::parse(fmt::format("{}=={}", name, version));
      const std::optional<specs::PackageVersion> pinned =
          pin ? pin->versions.pinned() : std::nullopt;
      if (asked_for || !pinned || pin->name != name || pinned->text() != version) continue;
      stubs_.push_back(write_stub_wheel(folder, name, version, tag));
      constraints += fmt::format("{}==={}\n", name, version);
    }
    if (constraints.empty()) return {};
    write_file(folder / "constraints.txt", constraints);
    return {"--find-links=" + folder.string(),
            "--constraint=" + (folder / "constraints.txt").string()};
  }

  // pip names the packages that it settled on, but not their files. Where it looked at several
  // versions of one, it is asked again with an empty folder, into which it puts only those.
  PackageFiles chosen(const std::map<std::string, PackageFile>& files, Strings options,
                      const std::string& summary) {
    std::set<std::string> settled;
    for (const std::string& word : split(summary, ' ')) settled.insert(specs::package_name(word));
    PackageFiles result;
    bool doubtful = false;
    for (const auto& [name, file] : files) {
      doubtful = doubtful || settled.erase(specs::WheelName(name).package) == 0;
      result.push_back(file);
    }
    if (!doubtful) return result;
    const fs::path offered = scratch_.path() / "offered";
    const fs::path taken = scratch_.path() / "taken";
    fs::create_directory(offered);
    for (const auto& [name, file] : files) fs::create_symlink(file.path, offered / name);
    append(options, {"--no-index", "--find-links=" + offered.string()});
    PipLog log;
    const CommandResult again = pip(taken, options, log);
    if (!again.succeeded())
      throw InfrastructureError("pip did not resolve the same packages twice: " +
                                last_lines(again.errors, 1));
    std::erase_if(
        result, [&](const PackageFile& file) { return !fs::exists(taken / file.path.filename()); });
    return result;
  }

  cache::SourceContext& context_;
  const PipPackages& packages_;
  const Requirements& requirements_;
  const PipTarget& target_;
  fs::path fetched_;
  FileLock lock_;
  TemporaryFolder scratch_;
  Activity activity_;
  Strings stubs_;
};

}  // namespace

Version usual_glibc(const Version& python) { return {2, python >= Version(3, 7) ? 36 : 31}; }

Strings list_releases(const std::string& package, const std::string& python,
                      const std::string& index) {
  constexpr std::string_view lead = "Available versions: ";
  const TemporaryFolder scratch;
  Command command = pip_command(scratch.path(), {Version(python), usual_glibc(Version(python))},
                                {"index", "versions"});
  append(command.argv, source_options({{}, {}, index, {}, {}}));
  append(command.argv, {"--", package});
  PipLog log;
  Strings releases;
  command.on_output_line = [&](std::string_view line) {
    log.add_line(line);
    if (line.starts_with(lead))
      releases = split(replace_all(std::string(line.substr(lead.size())), ",", ""), ' ');
  };
  const CommandResult result = run_command(command);
  if (result.succeeded()) return releases;
  const Finding failure = log.failure(result.errors, python);
  if (failure.cause == Cause::no_build) throw InputError(failure.detail + " " + failure.fix.text());
  throw InfrastructureError(
      fmt::format("cannot list the releases of {}: {}", package, failure.detail));
}

PackageFiles fetch_wheels(cache::SourceContext& context, const PipPackages& packages,
                          const PipTarget& target) {
  const Requirements requirements = read_requirements(packages);
  const auto download = [&] { return Download(context, packages, requirements, target).run(); };
  if (!requirements.pinned) return download();
  Strings request = {"pip", target.python.text(), platform_tags(target.glibc).front(),
                     remote_sources(requirements)};
  append(request, requirements.lines);
  for (const auto& [name, version] : target.installed)
    request.push_back(fmt::format("installed {} {}", name, version));
  return remembered(context, join(request, "\n"), download);
}

}  // namespace envmatrix::packages
